# Predictions for new samples, and held-out ones for the training samples.

#' Predictions of a fitted model
#'
#' `predict` takes new samples. `fitted` and `residuals` are for the training samples of
#' [AutoStack()], and are held out: no sample's value comes from a member that was fitted on it.
#' With over 16,000 samples only a validation set may be held out, and the others are then `NA`.
#'
#' @param object A fitted model.
#' @param newdata Samples in the shape of the training data. A view that is left out is as if it
#'   had never been fitted. One that is given says of the samples that lack it, or have only `NA`
#'   in it, that they were not measured, and the model uses what that meant in training. A sample
#'   with no feature at all gets `NA`.
#' @param type `"response"` gives numbers, classes, or for survival the log relative risk, which
#'   is higher for an earlier event. `"prob"` gives the classes' probabilities, and `"survival"`
#'   the chance that the event has not come by each of `times`. `"group"` gives the risk group,
#'   for survival or two classes, by cut-offs that were fixed on held-out risks in training.
#'   `residuals` has one type: `"martingale"` for survival, and otherwise `"response"`.
#' @param interval,level `"prediction"` adds bounds that hold the outcome of this share of
#'   samples. Only for `AutoStack` with a numeric outcome.
#' @param id The column that holds the sample ids; by default the one named when fitting.
#' @param ... Not used.
#' @param times Times for survival curves. Past the last follow-up in training they are `NA`.
#' @param samples The ids of the samples to predict, in order. By default a container's samples
#'   come in its order. Those of a list come in the order of a view that has them all, or else of
#'   the training outcome, or else sorted.
#' @param known For a model of [many_outcomes], those that the samples already have, wide or long.
#'   They improve the predictions of the others, and come back as they were given.
#' @param absent_features What to put for features that a view of the new data lacks: `"zero"`, as
#'   for taxa that were pruned because they had no reads, or `"missing"`. By default it is an error.
#' @param assay Which assay of a container to read; by default the one that the model was fitted on.
#' @return A vector or factor named by sample id. Probabilities are a matrix with a column for each
#'   level of the outcome, in order; a level that no training sample had gets 0. Intervals are a
#'   matrix of `fit`, `lwr` and `upr`, and survival curves have a column for each time.
#'   Many outcomes give a matrix of samples by outcomes, and their intervals a third dimension.
#'
#'   Residuals are observed minus held out. For classes that is 1 or 0 minus the probability: of
#'   the second level if there are two, and otherwise of each. For survival they are martingale
#'   residuals.
#' @examples
#' study <- example_views("diabetes")
#' fit <- AutoStack(study$X, study$y[1:400], n_estimators = 20, seed = 1)
#' predict(fit, list(clinic = study$X$clinic[401:403, ]), interval = "prediction")
#' sd(residuals(fit))
#' @examplesIf requireNamespace("survival", quietly = TRUE)
#'
#' fit <- AutoStack(Surv(time, status) ~ . - inst, survival::lung, n_estimators = 20)
#' predict(fit, survival::lung[1:3, ], times = c(180, 365))
#' @export
predict.sstack_fit <- function(object, newdata,
                               type = c("response", "class", "prob", "survival", "group"),
                               interval = c("none", "prediction"), level = 0.9,
                               id = object[["id"]], ..., times = NULL, samples = NULL,
                               known = NULL, absent_features = NULL, assay = NULL) {
  chkDots(...)
  if (missing(type)) type <- if (is.null(times)) "response" else "survival"
  type <- one_of(type, eval(formals()$type), "type")
  if (missing(newdata)) {
    refuse("newdata is missing. For the training samples, fitted() gives held-out predictions.")
  }
  if (type == "class") require_classes(object)
  if (is.null(times) == (type == "survival")) refuse("type = \"survival\" and times go together.")
  ask <- predictor(object, with_assay(newdata, assay), id, samples, absent_features, known)

  if (type == "prob") {
    return(in_order_of_levels(ask("probabilities"), object))
  }
  if (type == "survival") {
    return(as.matrix(ask("curves", as.array(times)), rownames.force = TRUE))
  }
  if (type == "group") {
    return(as_risk_group(ask("groups")))
  }
  predicted <- as_response(ask("response"), object)
  if (match.arg(interval) == "none") {
    return(predicted)
  }
  bounds <- ask("intervals", level)
  shape <- if (is.matrix(predicted)) dimnames(predicted) else list(names(predicted))
  shape <- c(shape, list(c("fit", "lwr", "upr")))
  array(c(predicted, unlist(bounds, use.names = FALSE)), lengths(shape), shape)
}

# Of an ordered factor, coxph() and glm() give polynomial contrasts, not ratios against "low".
as_risk_group <- function(table) factor(named_column(table), levels(table[[1]]), ordered = FALSE)

as_response <- function(table, fit) {
  if (is.null(fit[["outcomes"]])) {
    as_predicted(named_column(table), fit)
  } else {
    as.matrix(table, rownames.force = TRUE)
  }
}

# Returns a function that asks the model for one kind of prediction, as a table with ids.
predictor <- function(fit, newdata, id, samples = NULL, absent_features = NULL, known = NULL) {
  new <- read_new(fit, newdata, id, samples, absent_features)
  settings <- if (!is.null(known)) list(known = as_known(known, fit, id))
  function(what, ...) {
    arguments <- list(new$model, what, new$X, new$samples, ...)
    call_python(bridge()$predict, arguments, settings, PREDICT_ARGUMENTS)
  }
}

PREDICT_ARGUMENTS <- c(X = "newdata", coverage = "level")

read_new <- function(fit, newdata, id, samples, absent_features) {
  model <- as_model(fit, "object")
  newdata <- new_samples(newdata, fit, list(model), absent_features, id)
  X <- as_features(newdata, id, "newdata")
  list(model = model, X = X, samples = as_ids(samples %or% prediction_order(newdata, X, model)))
}

# NULL leaves the order to Python. `X` is `newdata`, converted.
prediction_order <- function(newdata, X, model) {
  if (!is.null(attr(newdata, "samples"))) {
    sample_ids(newdata)
  } else if (is_list_of_tables(newdata)) {
    unlist(call_python(bridge()$training_order, list(model, X)))
  }
}

class_levels <- function(fit) fit$levels %or% fit$classes

require_classes <- function(fit) {
  if (is.null(fit$classes)) {
    refuse("This needs a model of classes; fit one by giving y as a factor.")
  }
}

as_predicted <- function(values, fit) {
  levels <- class_levels(fit)
  if (is.null(levels)) values else factor(values, levels, ordered = isTRUE(fit$is_ordered))
}

# Python sorts the classes, and knows only those that occur.
in_order_of_levels <- function(probabilities, fit) {
  levels <- class_levels(fit)
  ordered <- matrix(0, nrow(probabilities), length(levels))
  dimnames(ordered) <- list(rownames(probabilities), levels)
  ordered[, match(fit$classes, levels)] <- as.matrix(probabilities)
  ordered[is.na(probabilities[[1]]), ] <- NA
  ordered
}

#' @rdname predict.sstack_fit
#' @export
fitted.sstack_fit <- function(object, type = c("response", "class", "prob", "group"), ...) {
  refuse_further(...)
  type <- if (missing(type)) "response" else one_of(type, eval(formals()$type), "type")
  if (type %in% c("class", "prob")) require_classes(object)
  found <- held_out(object)
  if (type == "group") {
    return(as_risk_group(found$groups %or% refuse(
      "This fit has no risk groups. They are for survival or two classes, since release 0.3.0."
    )))
  }
  if (type == "prob") {
    return(in_order_of_levels(found$outputs, object))
  }
  as_response(found$predicted, object)
}

#' @rdname predict.sstack_fit
#' @export
residuals.sstack_fit <- function(object, type = NULL, ...) {
  refuse_further(...)
  own <- if (is.null(object$last_follow_up)) "response" else "martingale"
  one_of(type %or% own, own, "type")
  found <- held_out(object)$residuals
  if (is.null(object$classes)) {
    return(as_response(found, object))
  }
  found <- in_order_of_levels(found, object)
  if (length(object$classes) == 2) found[, intersect(colnames(found), object$classes)[2]] else found
}

held_out <- function(fit) {
  found <- call_python(bridge()$held_out, list(as_model(fit, "object")))
  samples <- fit[["samples"]]
  if (is.null(samples)) found else lapply(found, rows_by_id, samples)
}

# Gaps stand for ids that the table lacks. Indexing by name would match a part of an id.
rows_by_id <- function(table, ids) new_table(lapply(table, `[`, match(ids, rownames(table))), ids)
