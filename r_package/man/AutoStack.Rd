\name{AutoStack}
\alias{AutoStack}
\alias{irBoostSH}
\alias{MultiViewStack}
\title{Models for Samples That Lack Whole Views}
\description{
  \code{AutoStack} is the model to try first: it blends forests and kernel models for any pattern
  of missing views, without tuning. \code{irBoostSH} boosts a classifier on one view a round,
  chosen by a bandit. \code{MultiViewStack} stacks several classifiers for each view under an
  elastic net.
}
\usage{
AutoStack(X, y, groups = NULL, id = NULL, n_estimators = NULL, ...,
          seed = NULL, n_jobs = NULL, verbose = NULL)
irBoostSH(X, y, groups = NULL, id = NULL, n_estimators = 50, n_trees = 50, ...,
          seed = NULL, n_jobs = NULL, verbose = NULL)
MultiViewStack(X, y, groups = NULL, id = NULL, clinical = "auto", cv = 5,
               pos_label = NULL, ..., seed = NULL, n_jobs = NULL, verbose = NULL)
}
\arguments{
  \item{X}{A named list of views: data frames or matrices with samples as rows, each holding
    only the samples that it has. One table with \code{NA} for absent blocks, or an unnamed list
    of databases that share feature names, also works. See \link{sstackpy} for how samples match.}
  \item{y}{The outcome: a named vector or factor, or a one-column table. \code{AutoStack} takes
    numbers for regression, even 0 and 1, and a factor, text or logical values for classes.}
  \item{groups}{Each sample's patient, matched like \code{y}, or the name of that column of
    \code{X}. Every inner split keeps a group whole.}
  \item{id}{The name of the column that holds the sample ids, for tables without row names.}
  \item{n_estimators}{For \code{AutoStack}, trees in each forest (by default 300, and fewer for
    large tables). For \code{irBoostSH}, rounds.}
  \item{n_trees}{Trees in each round's forest.}
  \item{clinical}{Names of the clinical views; \code{"auto"} takes narrow views with a category.}
  \item{cv}{Inner folds.}
  \item{pos_label}{The class of two whose average precision is tuned; by default the rarer.}
  \item{\dots}{Other arguments of the Python estimator. All take \code{views}, a named list of the
    column names of one table. \code{irBoostSH} takes \code{edge}, \code{voting}, \code{sigma},
    \code{gamma} and \code{max_features} (a whole number is a count, a fraction a share).
    \code{MultiViewStack} takes \code{preset} and \code{correction}.}
  \item{seed}{A whole number. By default one is drawn from R's stream, so \code{set.seed}
    repeats the result. It is Python's \code{random_state}.}
  \item{n_jobs}{Threads; by default all cores. The result does not depend on it.}
  \item{verbose}{Whether long work shows a progress bar; by default in an interactive console.}
}
\value{
  An object of class \code{sstack_fit}; see \code{\link{predict.sstack_fit}} and
  \code{\link{save_model}}.
}
\examples{
study <- example_views("breast_cancer")
set.seed(1)
AutoStack(study$X, study$y, n_estimators = 20)
coef(irBoostSH(study$X, study$y, n_estimators = 10, n_trees = 10))
coef(MultiViewStack(list(mean = study$X$mean[1:60, ]), study$y, cv = 2))
}
