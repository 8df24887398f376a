# The small model that biomarkers() gives.

#' A panel of biomarkers as a model
#'
#' The `panel_model` of [biomarkers()] is a shrunken linear, logistic or Cox model of the panel and
#' the covariates. It needs only those features. As any fit, it has [`predict`][predict.sstack_fit],
#' `summary` and `coef`, can be given to [validate()], and is kept by `saveRDS()` or [save_model()].
#' It prints as its formula.
#'
#' @param x A panel model.
#' @param times For survival, times at which to give the chance of no event.
#' @param ... Not used.
#' @return `formula` returns text: a line `name = formula` for each thing predicted, in the
#'   features' own units and a spreadsheet's notation. `panel_spreadsheet` returns one row, with an
#'   empty cell for each feature and formulas that read them. Write it with
#'   `write.csv(sheet, path, row.names = FALSE, na = "")`.
#' @examples
#' panel <- biomarkers(Ozone ~ ., airquality, seed = 1)$panel_model
#' panel
#' predict(panel, airquality[1:3, ])
#' panel_spreadsheet(panel)
#' @name panel_model
#' @export
formula.sstack_panel <- function(x, times = NULL, ...) {
  chkDots(...)
  lines <- strsplit(ask_panel(x, "formula", times), "\n", fixed = TRUE)[[1]]
  structure(lines, class = "sstack_lines")
}

#' @rdname panel_model
#' @export
panel_spreadsheet <- function(x, times = NULL) ask_panel(x, "spreadsheet", times)

ask_panel <- function(x, method, times) {
  if (!inherits(x, "sstack_panel")) {
    refuse("x must be the panel_model of biomarkers(); got ", class(x)[1], ".")
  }
  times <- if (!is.null(times)) as.array(as.double(times))
  call_python(bridge()$ask_panel, list(as_model(x, "x"), method, times))
}

#' @export
print.sstack_panel <- function(x, ...) {
  NextMethod()
  writeLines(x$equation)
  invisible(x)
}

#' @export
print.sstack_lines <- function(x, ...) {
  writeLines(x)
  invisible(x)
}
