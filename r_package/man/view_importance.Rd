\name{view_importance}
\alias{view_importance}
\alias{plot.sstack_importance}
\title{Permutation Importance of Views and Features}
\description{
  Measures how much worse a model scores when a view, or a feature, is shuffled among the samples
  that have it.
}
\usage{
view_importance(fit, X, y, id = fit[["id"]], n_repeats = 10, metric = NULL,
                pos_label = NULL, features = TRUE, seed = NULL, n_jobs = NULL,
                verbose = NULL)
\method{plot}{sstack_importance}(x, what = c("views", "features"), top = 20, ...)
}
\arguments{
  \item{fit}{A fitted model.}
  \item{X, y, id}{As for \code{\link{AutoStack}}. Give samples that the model was not fitted on.}
  \item{n_repeats}{Shuffles of each view and feature.}
  \item{metric}{Any that \code{\link{compare_models}} reports; by default \code{"mse"}, or
    \code{"brier"} for classes.}
  \item{pos_label}{The class of two that is scored; by default the model's, or the rarer.}
  \item{features}{\code{FALSE} scores the views alone.}
  \item{seed}{A whole number. By default one is drawn from R's stream, so \code{set.seed}
    repeats the result. It is Python's \code{random_state}.}
  \item{n_jobs}{Threads; by default all cores. The result does not depend on it.}
  \item{verbose}{Whether long work shows a progress bar; by default in an interactive console.}
  \item{x, what, top}{A result of \code{view_importance}, which table to draw, and how many rows.}
  \item{\dots}{Arguments of \code{\link{plot.default}}.}
}
\value{
  A list of the data frames \code{views} and \code{features}, most important first, with the
  \code{metric}, its unshuffled \code{baseline}, and \code{pos_label}.
}
\examples{
study <- example_views("diabetes")
fit <- AutoStack(study$X, study$y[1:300], n_estimators = 20, seed = 1)
found <- view_importance(fit, study$X, study$y[301:442], n_repeats = 3, seed = 1)
found
plot(found, "features")
}
