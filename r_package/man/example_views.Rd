\name{example_views}
\alias{example_views}
\title{Example Data with Missing Views}
\description{Real cohorts that come with scikit-learn, split into views with blocks withheld.}
\usage{
example_views(name = c("diabetes", "breast_cancer"), complete = FALSE)
}
\arguments{
  \item{name}{\code{"diabetes"} has 442 patients and their disease's progression;
    \code{"breast_cancer"} has 569 biopsies and their diagnosis.}
  \item{complete}{Whether to withhold nothing.}
}
\value{A list of \code{X}, a named list of data frames, and \code{y}, a named vector or factor.}
\source{Efron, Hastie, Johnstone and Tibshirani (2004); Street, Wolberg and Mangasarian (1993).}
\examples{
sapply(example_views("diabetes")$X, dim)
}
