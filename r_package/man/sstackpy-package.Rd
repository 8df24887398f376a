\name{sstackpy-package}
\alias{sstackpy-package}
\alias{sstackpy}
\docType{package}
\title{Prediction When Whole Blocks of Features Are Missing}
\description{
  Run \code{\link{install_sstack_py}} once. Then see the blocks of your data with
  \code{\link{staircase}}, fit \code{\link{AutoStack}}, and judge it with
  \code{\link{compare_models}}. Scripts written for Sstack use \code{\link{BSstack}}.
  Python starts at the first call that needs it.
}
\section{Matching samples}{
  Samples are matched exactly by row names, by the names of a vector, or by the column that
  \code{id} names. Without ids, position is used if all lengths agree. Automatic row names also
  match slices of the same table, such as \code{df[200:400, ]}. A tibble forgets its row numbers
  when it is sliced, so give it \code{id}. A column of numeric ids that \code{id} does not name is
  taken for a feature.
}
\section{Values}{
  Columns may be numeric, logical, character or factors. \code{NA} is a gap, and a row of
  \code{NA} in a view means that the view is absent. A sample without an outcome is left out.
}
\section{Conditions}{
  Errors have class \code{sstack_error}, and warnings \code{sstack_warning}.
}
