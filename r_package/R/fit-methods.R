# Describing and refitting a fitted model.

#' Describe or refit a fitted model
#'
#' @param object A fitted model. A forest from `RFn` has no members to summarise.
#' @param formula. Changes to the formula, as in `. ~ . - rna`.
#' @param ... For `update`, arguments to change; `NULL` removes one.
#' @param evaluate `FALSE` returns the new call without running it.
#' @return `coef` returns the members' weights; for boosting, each view's share of the vote; and
#'   for a [panel_model], its coefficients.
#'   Members overlap, so their weights do not say what a view is worth; [view_value()] does.
#'   `summary` returns `weights` and the data frames `members` and, for AutoStack, `views`. `nobs`
#'   returns the number of training samples, and `update` fits again.
#' @examples
#' fit <- AutoStack(Ozone ~ ., airquality, n_estimators = 20, seed = 1)
#' summary(fit)
#' nobs(update(fit, . ~ . - Day, n_estimators = 10))
#' @export
summary.sstack_fit <- function(object, ...) {
  account <- call_python(bridge()$account, list(as_model(object, "object")))
  weights <- account$weights
  account$weights <- if (ncol(weights) == 1) named_column(weights) else as.matrix(weights)
  new_report(account, "sstack_summary")
}

#' @export
print.sstack_fit <- function(x, ...) {
  cat(x$estimator, " fitted on ", x$n_samples, " samples\n", sep = "")
  cat("Views: ", toString(x$views), "\n", sep = "")
  writeLines(as.character(x[["statement"]]))
  if (!is.null(x$classes)) cat("Classes: ", toString(class_levels(x)), "\n", sep = "")
  invisible(x)
}

#' @rdname summary.sstack_fit
#' @export
coef.sstack_fit <- function(object, ...) summary(object)$weights

#' @rdname summary.sstack_fit
#' @export
nobs.sstack_fit <- function(object, ...) object$n_samples

#' @rdname summary.sstack_fit
#' @export
update.sstack_fit <- function(object, formula., ..., evaluate = TRUE) {
  if (inherits(object, "sstack_panel")) refuse("To refit a panel, call biomarkers() again.")
  call <- object[["call"]]
  if (is.null(call)) refuse("This fit came from a file that holds no call; fit it afresh.")
  changes <- match.call(expand.dots = FALSE)$...
  if (length(changes) != sum(nzchar(names(changes)))) refuse("Further arguments must be named.")
  if (!missing(formula.)) {
    if (is.null(object$formula)) refuse("This model was not fitted with a formula.")
    is_first <- is.null(call$y) || inherits(eval(call$X, parent.frame()), "formula")
    place <- if (!is.null(call$formula)) "formula" else if (is_first) "X" else "y"
    call[[place]] <- updated_formula(object$formula, formula.)
  }
  call <- as.call(utils::modifyList(as.list(call), as.list(changes)))
  if (evaluate) eval(call, parent.frame()) else call
}

# update.formula() cannot keep a `.` that stands for the data's columns.
updated_formula <- function(old, new) {
  with_dot <- function(side, value) do.call(substitute, list(side, list(. = value)))
  left <- if (length(new) == 3) with_dot(new[[2]], old[[2]]) else old[[2]]
  call("~", left, with_dot(new[[length(new)]], call("(", old[[3]])))
}
