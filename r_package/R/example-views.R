#' Example data with missing views
#'
#' Real cohorts that come with scikit-learn, split into views with blocks withheld.
#'
#' @param name `"diabetes"` has 442 patients and their disease's progression; `"breast_cancer"`
#'   has 569 biopsies and their diagnosis. `"drug_screen"` is simulated: 200 cell lines and their
#'   responses to twelve drugs.
#' @param complete Whether to withhold nothing of a real cohort.
#' @return A list of `X`, a named list of data frames, and `y`, a named vector or factor or,
#'   for the screen, a data frame.
#' @source Efron, Hastie, Johnstone and Tibshirani (2004); Street, Wolberg and Mangasarian (1993).
#' @examples
#' sapply(example_views("diabetes")$X, dim)
#' @export
example_views <- function(name = c("diabetes", "breast_cancer", "drug_screen"), complete = FALSE) {
  name <- match.arg(name)
  if (name == "drug_screen") {
    return(stats::setNames(call_python(python_package()$datasets$make_drug_screen), c("X", "y")))
  }
  loader <- python_package()$datasets[[paste0("load_", name)]]
  loaded <- call_python(loader, settings = list(complete = complete))
  y <- named_column(loaded[[2]])
  list(X = loaded[[1]], y = if (is.character(y)) factor(y) else y)
}
