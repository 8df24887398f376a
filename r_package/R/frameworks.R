# AutoStack within parsnip and caret.

#' AutoStack in tidymodels and caret
#'
#' Both take one table, with `NA` where a view is absent. [as.data.frame()] of [as_views()] makes
#' it, with columns named `view::feature` so that the views survive.
#'
#' In parsnip, AutoStack is the engine `"AutoStack"` of [parsnip::auto_ml()], for regression and
#' classification. `set_engine()` takes the other arguments of [AutoStack()]. No row is dropped for
#' its gaps, and case weights are used.
#'
#' In caret, give `method = caret_autostack()`, and the other arguments of [AutoStack()] to
#' `train()`. With a formula, caret itself refuses gaps unless `na.action = na.pass` is given, to
#' `train()` and to `predict()`.
#'
#' A bootstrap draws some samples several times. AutoStack keeps such copies together, and warns
#' that it does.
#'
#' @return A model for the `method` argument of [caret::train()].
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' measured <- airquality[!is.na(airquality$Ozone), ]
#' spec <- parsnip::auto_ml("regression") |> parsnip::set_engine("AutoStack", n_estimators = 20)
#' predict(parsnip::fit(spec, Ozone ~ ., measured), airquality[4:6, ])
#' @examplesIf requireNamespace("caret", quietly = TRUE)
#'
#' caret::train(iris[1:4], iris$Species, method = caret_autostack(), n_estimators = 20,
#'              trControl = caret::trainControl("cv", 2))
#' @aliases parsnip caret
#' @export
caret_autostack <- function() {
  list(
    label = "AutoStack", library = "sstackpy", type = c("Regression", "Classification"),
    # caret's way of saying that there is nothing to tune.
    parameters = data.frame(parameter = "parameter", class = "character", label = "parameter"),
    grid = function(x, y, len = NULL, search = "grid") data.frame(parameter = "none"),
    fit = function(x, y, wts, param, lev, last, classProbs, ...) {
      AutoStack(from_caret(x), unname(y), sample_weight = unname(wts), ...)
    },
    predict = function(modelFit, newdata, submodels = NULL) {
      unname(predict(modelFit, from_caret(newdata)))
    },
    prob = function(modelFit, newdata, submodels = NULL) {
      as.data.frame(predict(modelFit, from_caret(newdata), type = "prob"))
    },
    levels = class_levels, sort = identity
  )
}

# A bootstrap repeats row names.
from_caret <- function(x) {
  rownames(x) <- NULL
  x
}

register_with_parsnip <- function() {
  if ("AutoStack" %in% parsnip::get_from_env("auto_ml")$engine) {
    return(invisible())
  }
  add_prediction <- function(mode, kind, finish, ...) {
    parsnip::set_pred("auto_ml", mode, "AutoStack", kind, list(
      pre = NULL, post = function(predicted, object) finish(predicted), func = c(fun = "predict"),
      args = list(object = quote(object$fit), newdata = quote(new_data), ...)
    ))
  }
  for (mode in c("regression", "classification")) {
    parsnip::set_model_engine("auto_ml", mode, "AutoStack")
    parsnip::set_dependency("auto_ml", "AutoStack", "sstackpy", mode)
    # With any other interface, parsnip would drop the incomplete rows of a formula's data.
    parsnip::set_fit("auto_ml", mode, "AutoStack", list(
      interface = "formula", data = c(formula = "X", data = "data", weights = "sample_weight"),
      protect = c("formula", "data", "weights"), func = c(pkg = "sstackpy", fun = "AutoStack"),
      defaults = list()
    ))
    parsnip::set_encoding("auto_ml", mode, "AutoStack", list(
      predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
      allow_sparse_x = FALSE
    ))
  }
  bounds <- function(x) {
    data.frame(.pred_lower = unname(x[, "lwr"]), .pred_upper = unname(x[, "upr"]))
  }
  add_prediction("regression", "numeric", unname)
  add_prediction("regression", "pred_int", bounds, interval = "prediction", level = quote(level))
  add_prediction("classification", "class", unname)
  add_prediction("classification", "prob", as.data.frame, type = "prob")
}
