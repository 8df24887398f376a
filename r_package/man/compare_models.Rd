\name{compare_models}
\alias{compare_models}
\alias{plot.sstack_comparison}
\title{Cross-Validate Models on the Same Folds}
\description{
  Scores models against each other, and against a baseline that sees only which views are present.
}
\usage{
compare_models(X, y, models = NULL, groups = NULL, id = NULL, cv = 5, repeats = 3,
               pos_label = NULL, views = NULL, seed = NULL, n_jobs = NULL,
               verbose = NULL)
\method{plot}{sstack_comparison}(x, metric = if (is.null(x$classes)) "mse" else "auc", ...)
}
\arguments{
  \item{X}{A named list of views: data frames or matrices with samples as rows, each holding
    only the samples that it has. One table with \code{NA} for absent blocks, or an unnamed list
    of databases that share feature names, also works. See \link{sstackpy} for how samples match.}
  \item{y, groups, id}{As for \code{\link{AutoStack}}. Folds keep groups whole.}
  \item{models}{Any of \code{"AutoStack"}, \code{"forest"}, \code{"knn + forest"},
    \code{"linear"} and \code{"best view"}; by default all. A list, with names or without, may
    also hold fitted models: their settings are fitted afresh in each fold.}
  \item{cv, repeats}{The number of folds, and how often they are dealt.}
  \item{pos_label}{The class of two that is scored; by default the rarer.}
  \item{views}{A named list of one table's column names.}
  \item{seed}{A whole number. By default one is drawn from R's stream, so \code{set.seed}
    repeats the result. It is Python's \code{random_state}.}
  \item{n_jobs}{Threads; by default all cores. The result does not depend on it.}
  \item{verbose}{Whether long work shows a progress bar; by default in an interactive console.}
  \item{x, metric}{A result of \code{compare_models}, and the metric of its table to draw.}
  \item{\dots}{Arguments of \code{\link{plot.default}}.}
}
\value{
  A list that prints as a table of scores.
  \item{table}{Each model's metrics with 95\% intervals.}
  \item{predictions, fold_scores}{Data frames of held-out predictions, and of each fold's scores.}
  \item{tests}{Paired Wilcoxon tests. Folds share training samples, so the p-values are too small.}
  \item{classes, pos_label, notes}{What is needed to read the scores.}
}
\examples{
study <- example_views("diabetes")
scores <- compare_models(study$X, study$y, "linear", cv = 3, repeats = 1, seed = 1)
scores
plot(scores)
}
