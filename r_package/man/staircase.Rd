\name{staircase}
\alias{staircase}
\alias{plot.sstack_staircase}
\title{The Blocks of a Data Set}
\description{Finds the blocks of features, and which samples have each.}
\usage{
staircase(X, id = NULL, views = NULL)
\method{plot}{sstack_staircase}(x, ...)
}
\arguments{
  \item{X}{A named list of views: data frames or matrices with samples as rows, each holding
    only the samples that it has. One table with \code{NA} for absent blocks, or an unnamed list
    of databases that share feature names, also works. See \link{sstackpy} for how samples match.}
  \item{id}{The name of the column that holds the sample ids, for tables without row names.}
  \item{views}{A named list of one table's column names, if its gaps should not decide the blocks.}
  \item{x}{A result of \code{staircase}.}
  \item{\dots}{Arguments of \code{\link{plot.default}}.}
}
\value{
  A list that prints as a diagram.
  \item{blocks}{Each block's features, from most samples to fewest.}
  \item{presence}{A logical matrix of samples by blocks.}
  \item{steps}{A data frame of the patterns of blocks that occur, with \code{n_samples}.}
  \item{is_strict}{Whether each block's samples include all those of the next.}
}
\examples{
steps <- staircase(example_views("diabetes")$X)
steps
plot(steps)
}
