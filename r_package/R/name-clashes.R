# Living beside packages that use the same names.

#' Beside rms, shiny, caret, DALEX and dplyr
#'
#' Other packages also have a `validate`, a `compare_models` or an `explain`, and R finds that of
#' the package attached last. If that is sstackpy, a call that is not about its models or data goes
#' on to the function that it hides. If it is rms or dplyr, their generics find sstackpy's methods.
#' After shiny, caret or DALEX, use these second names, which always mean sstackpy's.
#'
#' @param ... As for [validate()], [compare_models()] and [explain()].
#' @return As for those.
#' @examples
#' sstack_compare_models(Ozone ~ ., airquality, "linear", cv = 3, repeats = 1, seed = 1)
#' @name name_clashes
#' @export
sstack_validate <- function(...) call_again(validate)

#' @rdname name_clashes
#' @export
sstack_compare_models <- function(...) call_again(compare_models)

#' @rdname name_clashes
#' @export
sstack_explain <- function(...) call_again(explain)

#' @exportS3Method rms::validate
validate.sstack_fit <- function(fit, ...) do.call(validate, list(fit, ...), envir = parent.frame())

# The function that `name` would mean if this package were not attached, or NULL.
masked_function <- function(name) {
  for (place in setdiff(grep("^package:", search(), value = TRUE), "package:sstackpy")) {
    if (!is.null(found <- get0(name, as.environment(place), "function", inherits = FALSE))) {
      return(found)
    }
  }
}

# Repeats the call of the function that calls this, as it was written, with `f` in its place.
call_again <- function(f) {
  call <- sys.call(sys.parent())
  call[[1]] <- f
  eval(call, parent.frame(2))
}

refuse_further <- function(...) {
  if (...length()) refuse("Unknown argument ", some(...names() %or% ""), ".")
}
