# What a fitted model can do.

predict.sstack_fit <- function(object, newdata, type = c("response", "class", "prob"),
                               interval = c("none", "prediction"), level = 0.9,
                               id = object[["id"]], ...) {
  chkDots(...)
  type <- match.arg(type)
  with_interval <- match.arg(interval) == "prediction"
  classify <- !is.null(object$classes)
  if (missing(newdata)) refuse("newdata is missing; a fit does not keep its training table.")
  if (!classify && type != "response") {
    refuse("type = \"", type, "\" needs a model of classes; fit one by giving y as a factor.")
  }
  if (with_interval && object$estimator != "AutoStackRegressor") {
    refuse("Intervals are only for AutoStack with a numeric outcome.")
  }
  model <- as_model(object, "object")
  X <- as_features(newdata, id, "newdata")
  ask <- function(method, ...) {
    renamed <- c(X = "newdata", coverage = "level")
    call_python(bridge()$predict, list(model, method, X, ...), renamed = renamed)
  }

  if (type == "prob") {
    return(in_order_of_levels(ask("predict_proba"), object))
  }
  predicted <- named_column(ask("predict"))
  if (classify) {
    return(factor(predicted, class_levels(object)))
  }
  if (!with_interval) {
    return(predicted)
  }
  bounds <- ask("predict_interval", level)
  cbind(fit = predicted, lwr = bounds[[1]], upr = bounds[[2]])
}

class_levels <- function(fit) if (is.null(fit$levels)) fit$classes else fit$levels

# Python sorts the classes, and knows only those that occur.
in_order_of_levels <- function(probabilities, fit) {
  levels <- class_levels(fit)
  ordered <- matrix(0, nrow(probabilities), length(levels))
  dimnames(ordered) <- list(rownames(probabilities), levels)
  ordered[, fit$classes] <- as.matrix(probabilities)
  ordered
}

print.sstack_fit <- function(x, ...) {
  cat(x$estimator, " fitted on ", x$n_samples, " samples\n", sep = "")
  cat("Views: ", toString(x$views), "\n", sep = "")
  if (!is.null(x$classes)) cat("Classes: ", toString(class_levels(x)), "\n", sep = "")
  invisible(x)
}

summary.sstack_fit <- function(object, ...) {
  account <- call_python(bridge()$account, list(as_model(object, "object")))
  account$weights <- named_column(account$weights)
  new_report(account, "sstack_summary")
}

coef.sstack_fit <- function(object, ...) summary(object)$weights
