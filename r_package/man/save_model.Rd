\name{save_model}
\alias{save_model}
\alias{load_model}
\title{Model Files for R and Python}
\description{Write and read the files of Python's \code{sstack_py.save} and \code{sstack_py.load}.}
\usage{
save_model(fit, path)
load_model(path)
}
\arguments{
  \item{fit}{A fitted model, or a result of \code{\link{BSstack}} or \code{\link{BSLStack}}.}
  \item{path}{The file; \file{.sstack} is the usual extension.}
}
\details{
  \code{saveRDS} works too, but holds a Python pickle: read it only from a source that you trust,
  and with the same versions of the Python packages. A model file runs no code when it is read.
  It does not keep \code{id} or the factor's levels, so a loaded model's classes are sorted.
}
\value{\code{save_model} returns the path invisibly, and \code{load_model} the model.}
\examples{
study <- example_views("diabetes")
path <- tempfile(fileext = ".sstack")
save_model(AutoStack(study$X, study$y, n_estimators = 10), path)
load_model(path)
}
