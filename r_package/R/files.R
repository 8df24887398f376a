# Model files, which Python reads and writes too.

# What a fit knows in R and its Python model does not.
R_ATTRIBUTES <- c("levels", "id", "left_out", "assays")

#' Model files for R and Python
#'
#' Write and read the files of Python's `sstack_py.save` and `sstack_py.load`. They run no code
#' when they are read, and later releases open them.
#'
#' `saveRDS()` works too and holds the same format, but with the training data and the call. To
#' share a model, use `save_model()`.
#'
#' @param fit A fitted model, or a result of [BSstack()] or [BSLStack()].
#' @param path The file; `.sstack` is the usual extension.
#' @param training_data Whether to keep the training samples' ids, outcomes and held-out
#'   predictions. `predict` does not need them; `fitted` and `residuals` do.
#' @return `save_model` returns the path invisibly, and `load_model` the model.
#' @examples
#' study <- example_views("diabetes")
#' path <- tempfile(fileext = ".sstack")
#' save_model(AutoStack(study$X, study$y, n_estimators = 10), path)
#' load_model(path)
#' @export
save_model <- function(fit, path, training_data = FALSE) {
  save <- function(f, model, ...) {
    call_python(f, list(model, path.expand(path), ...), list(training_data = training_data))
  }
  if (is.list(fit) && "RFn" %in% names(fit)) {
    save(python_package()$save, as_stack_model(fit))
  } else if (is_stack(fit)) {
    save(bridge()$save_stack, as_stack(fit))
  } else {
    model <- as_model(fit, "fit")
    kept <- intersect(c(R_ATTRIBUTES, if (training_data) "samples"), names(fit))
    known <- Filter(length, unclass(fit)[kept])
    save(bridge()$save_fit, model, lapply(known, function(x) if (is.list(x)) x else as_names(x)))
  }
  invisible(path.expand(path))
}

#' @rdname save_model
#' @export
load_model <- function(path) call_python(python_package()$load, list(path.expand(path)))

as_stack <- function(fit) {
  Map(names(fit), fit, f = function(name, item) {
    if (name == "BSmodel") {
      as_stack_model(item)
    } else if (is.data.frame(item)) {
      as_table(item, NULL, name)
    } else if (is.character(item)) {
      as_names(item)
    } else {
      as.array(item)
    }
  })
}
