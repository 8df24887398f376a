\name{predict.sstack_fit}
\alias{predict.sstack_fit}
\alias{print.sstack_fit}
\alias{summary.sstack_fit}
\alias{coef.sstack_fit}
\alias{plot.sstack_fit}
\title{Methods for Fitted Models}
\description{Predict new samples, and show how a model weighs its members.}
\usage{
\method{predict}{sstack_fit}(object, newdata, type = c("response", "class", "prob"),
        interval = c("none", "prediction"), level = 0.9, id = object[["id"]], ...)
\method{print}{sstack_fit}(x, ...)
\method{summary}{sstack_fit}(object, ...)
\method{coef}{sstack_fit}(object, ...)
\method{plot}{sstack_fit}(x, ...)
}
\arguments{
  \item{object, x}{A fitted model. A forest from \code{RFn} has \code{predict} and \code{print} only.}
  \item{newdata}{Samples in the shape of the training data. Leave out a view that is absent.}
  \item{type}{\code{"response"} gives numbers or classes, and \code{"prob"} probabilities.}
  \item{interval, level}{\code{"prediction"} adds bounds that hold the outcome of this share of
    samples. Only for \code{AutoStack} with a numeric outcome.}
  \item{id}{The column that holds the sample ids; by default the one named when fitting.}
  \item{\dots}{For \code{plot}, arguments of \code{\link{plot.default}} such as \code{main}.}
}
\value{
  \code{predict} returns a vector or factor named by sample id. Probabilities are a matrix with a
  column for each level of the outcome, in order; a level that no training sample had gets 0.
  Intervals are a matrix of \code{fit}, \code{lwr} and \code{upr}. For a list of views, samples
  stand in the order in which they are first met, so index the result by id.

  \code{coef} returns the members' weights or, for boosting, each view's share of the vote, and
  \code{plot} draws them. \code{summary} returns \code{weights} and the data frame \code{members}.
}
\examples{
study <- example_views("diabetes")
fit <- AutoStack(study$X, study$y[1:400], n_estimators = 20, seed = 1)
summary(fit)
plot(fit)
predict(fit, list(clinic = study$X$clinic[401:403, ]), interval = "prediction")
}
