example_views <- function(name = c("diabetes", "breast_cancer"), complete = FALSE) {
  loader <- python_package()$datasets[[paste0("load_", match.arg(name))]]
  loaded <- call_python(loader, settings = list(complete = complete))
  y <- named_column(loaded[[2]])
  list(X = loaded[[1]], y = if (is.character(y)) factor(y) else y)
}
