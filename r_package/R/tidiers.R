# Fits and results as data frames, by broom's conventions.

#' Fits and results as data frames
#'
#' `tidy`, `glance` and `augment` come with `library(broom)` or `library(generics)`.
#'
#' @param x A fitted model, or a result of [compare_models()], [validate()], [view_importance()],
#'   [biomarkers()], [view_value()], [explain()] or [staircase()].
#' @param newdata New samples; by default the training samples, with held-out predictions.
#' @param new_data The same, as tidymodels spells it.
#' @param data The training data as one data frame, to add the held-out predictions to.
#' @param object A result.
#' @param row.names,optional Not used.
#' @param ... For `augment` of a fit, `known` and `absent_features`, as for [predict.sstack_fit()].
#' @return Data frames. For a fit, `tidy` has a row for each member, and `glance` one row with the
#'   stack's held-out error if it has one. `augment` has a row for each sample: `.fitted`, for
#'   classes `.pred_<class>`, and for training samples the outcome and, but for classes, `.resid`.
#'   One table given as `newdata` or `data` keeps its columns; otherwise `.sample` holds the ids.
#'
#'   For [many_outcomes] it has `.pred_<outcome>` and `.resid_<outcome>`.
#'
#'   For a result, `summary`, `tidy` and `as.data.frame` give its main table. `glance` gives a
#'   comparison's or a validation's scores with a row for each model, and `augment` its
#'   predictions.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' library(generics)
#' fit <- AutoStack(Species ~ ., iris, n_estimators = 20, seed = 1)
#' tidy(fit)
#' glance(fit)
#' head(augment(fit))
#' @name tidiers
#' @exportS3Method generics::tidy
tidy.sstack_fit <- function(x, ...) {
  chkDots(...)
  with_ids_as_column(summary(x)$members, "term")
}

#' @rdname tidiers
#' @exportS3Method generics::glance
glance.sstack_fit <- function(x, ...) {
  members <- summary(x)$members
  errors <- members[rownames(members) == "stack", ][startsWith(names(members), "held_out")]
  counts <- data.frame(estimator = x$estimator, nobs = x$n_samples, n_views = length(x$views))
  if (nrow(errors)) data.frame(counts, errors, row.names = NULL) else counts
}

#' @rdname tidiers
#' @exportS3Method generics::augment
augment.sstack_fit <- function(x, newdata = new_data, ..., new_data = NULL, data = NULL) {
  if (is.null(newdata)) {
    found <- held_out(x)
    found$observed[] <- lapply(found$observed, as_predicted, x)
    residuals <- if (is.null(x$classes)) named_as(found$residuals, ".resid", x)
    added <- c(fitted_columns(found$predicted, found$outputs, x), residuals)
    ids <- rownames(found$predicted)
    if (!is.null(data)) {
      return(beside_training_data(data, new_table(added, ids), x[["id"]]))
    }
    return(with_ids_as_column(new_table(c(found$observed, added), ids), ".sample"))
  }
  ask <- predictor(x, newdata, x[["id"]], ...)
  predicted <- ask("response")
  added <- fitted_columns(predicted, ask("probabilities"), x)
  if (is.data.frame(newdata)) {
    replace(newdata, names(added), added)
  } else {
    with_ids_as_column(new_table(added, rownames(predicted)), ".sample")
  }
}

beside_training_data <- function(data, added, id) {
  if (!is.data.frame(data)) refuse("data must be one data frame; or leave it out, and see .sample.")
  ids <- if (any(id %in% names(data))) as_id_text(data[[id]]) else rownames(data)
  if (length(lacking <- setdiff(rownames(added), ids))) {
    refuse(
      "data must be the training data, and lacks sample(s) ", some(lacking),
      ". Give other samples as newdata."
    )
  }
  replace(data, names(added), rows_by_id(added, ids))
}

named_as <- function(columns, name, fit) {
  outcomes <- fit[["outcomes"]]
  stats::setNames(as.list(columns), if (is.null(outcomes)) name else paste0(name, "_", outcomes))
}

fitted_columns <- function(predicted, probabilities, fit) {
  if (!is.null(fit[["outcomes"]])) {
    return(named_as(predicted, ".pred", fit))
  }
  columns <- list(.fitted = as_predicted(predicted[[1]], fit))
  if (!is.null(fit$classes)) {
    by_class <- as.data.frame(in_order_of_levels(probabilities, fit))
    columns[paste0(".pred_", names(by_class))] <- by_class
  }
  columns
}

with_ids_as_column <- function(table, name) {
  new_table(c(stats::setNames(list(rownames(table)), name), table), NULL, nrow(table))
}

#' @rdname tidiers
#' @export
as.data.frame.sstack_report <- function(x, row.names = NULL, optional = FALSE, ...) {
  switch(class(x)[1],
    sstack_staircase = x$steps,
    sstack_summary = with_ids_as_column(x$members, "term"),
    sstack_view_value = x$views,
    sstack_importance = rbind(
      data.frame(x$views[1], feature = NA_character_, x$views[-1]), x$features
    ),
    sstack_explanation = data.frame(
      sample = rownames(x$features),
      feature = rep(colnames(x$features), each = nrow(x$features)),
      contribution = c(x$features)
    ),
    x$table
  )
}

#' @rdname tidiers
#' @exportS3Method generics::tidy
tidy.sstack_report <- function(x, ...) as.data.frame(x)

#' @rdname tidiers
#' @export
summary.sstack_report <- function(object, ...) as.data.frame(object)

#' @rdname tidiers
#' @exportS3Method generics::glance
glance.sstack_scores <- function(x, ...) {
  by <- lapply(x$table[c("model", "metric")], function(column) factor(column, unique(column)))
  with_ids_as_column(as.data.frame(tapply(x$table$value, by, identity)), "model")
}

#' @rdname tidiers
#' @exportS3Method generics::augment
augment.sstack_scores <- function(x, ...) x$predictions
