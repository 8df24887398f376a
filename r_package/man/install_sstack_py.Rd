\name{install_sstack_py}
\alias{install_sstack_py}
\title{Install the Python Side}
\description{
  Installs the Python package sstack_py from its repository, and its dependencies with pip.
  Run it once, and again whenever you update this package.
}
\usage{
install_sstack_py(source)
}
\arguments{
  \item{source}{The folder of a clone of the repository, or its git URL.}
}
\details{
  If \env{RETICULATE_PYTHON} is set, the package goes into that Python. Otherwise it goes into
  the virtual environment \file{r-sstack_py}, which is made from a Python 3.11 or later on this
  machine and which reticulate then finds by itself, unless a project has chosen another.
}
\value{The path of the Python interpreter, invisibly.}
\examples{
\dontrun{
install_sstack_py("~/sstack_py")
}
}
