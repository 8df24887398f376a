\name{BSstack}
\alias{BSstack}
\alias{BSLStack}
\alias{BSHorizontalStack}
\alias{BSVerticalStack}
\alias{BSstack_predict}
\title{Bootstrap Stacking, Called as in Sstack}
\description{
  Grows a regression forest on each table and weighs the forests by bootstrap.
  \code{BSstack} stacks vertically if the tables that hold every feature have more samples than
  all tables share, and otherwise horizontally. \code{BSLStack} forms the staircase of the tables
  and stacks it in an L. The vignette \dQuote{Moving from Sstack} lists the differences from that
  package.
}
\usage{
BSstack(T = 50, mtry = NULL, nodesize = 5, iter = 25, CV = NA, Xn = NULL,
        ECHO = TRUE, Y, X1, X2, ...)
BSLStack(T = 50, mtry = NULL, nodesize = 5, iter = 25, CV = NA, Xn = NULL,
         ECHO = TRUE, Y, X1, X2, ...)
BSHorizontalStack(T = 100, mtry = NA, nodesize = 5, iter = 100, Xn = NULL,
                  ECHO = TRUE, Cf = NULL, Y, X1, X2, ...)
BSVerticalStack(T = 50, mtry = NULL, nodesize = 5, iter = 25, ECHO = TRUE, Y,
                Xfull = NULL, Xn = NULL, X1, X2, ...)
BSstack_predict(BSmodel, Xi)
}
\arguments{
  \item{T}{Trees in each forest.}
  \item{mtry, nodesize}{Features tried at a cut (a third by default), and the most draws that a
    node holds without being split. One value, or one for each member.}
  \item{iter}{Bootstrap resamples.}
  \item{CV}{\code{NA}, a number of folds, or a number below 2 for leave-one-out.}
  \item{Xn, X1, X2}{The tables, as a list or one by one, with sample ids as row names. The same
    column name in two tables is one feature.}
  \item{ECHO}{Whether to print the size of the overlap and, in a console, the progress.}
  \item{Y}{The outcome: a one-column table or a named vector.}
  \item{Cf}{Ids of the samples to fit the weights on; by default those in every table.}
  \item{Xfull}{Full records to fit the weights on; by default the tables with every feature.}
  \item{\dots}{Further tables, unnamed or as \code{X3}, \code{X4} and so on; and \code{id},
    \code{seed} and \code{n_jobs} as for \code{\link{AutoStack}}.}
  \item{BSmodel}{A result of \code{BSstack} or \code{BSLStack}, or its first item.}
  \item{Xi}{New samples, with every member's features.}
}
\value{
  \code{BSstack} and \code{BSLStack} return a list:
  \item{BSmodel}{\code{w}, the weights with the intercept first; \code{RFn}, the forests, which
    have a \code{\link[=predict.sstack_fit]{predict}} method; and \code{fNames}, their features.}
  \item{Overlap}{The samples that the weights were fitted on: their table if \code{BSstack}
    stacked vertically, and otherwise their ids.}
  \item{mae, corr}{With \code{CV}: the error and correlation of each member, then of the stack.}
  \item{wl}{With \code{CV}: a row of weights for each fold.}
  \item{Pred, Act}{With \code{CV}: held-out predictions and outcomes, in \code{Overlap}'s order.}
  \item{folds}{With k-fold \code{CV}: each sample's fold.}

  \code{BSHorizontalStack} and \code{BSVerticalStack} return the weights alone.
  \code{BSstack_predict} returns a matrix with a row for each row of \code{Xi}, a column for each
  member, and the stack last.
}
\examples{
study <- example_views("diabetes", complete = TRUE)
everything <- do.call(cbind, unname(study$X))
set.seed(1)
fit <- BSstack(T = 25, iter = 10, Y = study$y,
               X1 = everything[1:350, 1:4], X2 = everything[200:350, 5:10])
fit$BSmodel$w
predicted <- BSstack_predict(fit[[1]], everything[351:442, ])
colMeans(abs(predicted - study$y[351:442]))
}
