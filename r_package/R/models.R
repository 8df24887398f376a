# Fitting the models that take views.

#' Models for samples that lack whole views
#'
#' `AutoStack` is the model to try first: it blends forests and kernel models for any pattern of
#' missing views, without tuning. `irBoostSH` boosts a classifier on one view a round, chosen by a
#' bandit. `MultiViewStack` stacks several classifiers for each view under an elastic net.
#'
#' @param X A container that [as_views()] takes, or a named list of views: tables with samples as
#'   rows, each holding only the samples that it has. One table with `NA` for absent blocks, or an
#'   unnamed list of databases that share feature names, also works. Or a formula, with the data
#'   after it. See [sstackpy] for formulas, and for how samples are matched.
#' @param y The outcome: a named vector, a one-column table, the name of a column, or a formula.
#'   Numbers, even 0 and 1, give regression; a factor, text or logical values give classes; and
#'   [survival::Surv()], or a table with the columns `time` and `event`, gives survival. Any
#'   other table of several columns is [many_outcomes].
#' @param groups Each sample's patient, matched like `y`, or the name of that column. Every split
#'   keeps a group whole.
#' @param id The name of the column that holds the sample ids, for tables without row names.
#' @param n_estimators For `AutoStack`, trees in each forest, by default chosen from the size of
#'   the data. For `irBoostSH`, rounds.
#' @param n_trees Trees in each round's forest.
#' @param clinical Names of the clinical views; `"auto"` takes narrow views with a category.
#' @param cv Inner folds.
#' @param pos_label The class of two that is scored; by default the one that reads as the disease,
#'   or else a factor's second level, or else the rarer.
#' @param ... Other arguments of the Python estimator. All take `views`, a named list of the column
#'   names of one table. `irBoostSH` takes `edge`, `voting`, `sigma`, `gamma` and `max_features` (a
#'   whole number is a count, a fraction a share). `MultiViewStack` takes `preset` and `correction`.
#' @param formula,data A formula and its data, by name.
#' @param assay Which assay of a container to read; see [as_views()].
#' @param risk_quantiles For survival or two classes, the quantiles of the held-out risks at which
#'   `predict(type = "group")` cuts; by default thirds.
#' @param transform `"relative"`, `"clr"`, `"log"` or `"rank"` for every view, or for some, as in
#'   `c(taxa = "relative")`. Each works within one sample, and new samples get it too.
#' @param sample_weight Each sample's weight, matched like `y`, or the name of that column.
#' @param seed A whole number. By default one is drawn from R's stream, so `set.seed` repeats the
#'   result. It is Python's `random_state`.
#' @param n_jobs Threads; by default all cores. The result does not depend on it.
#' @param verbose Whether long work shows a progress bar; by default in an interactive console.
#' @return An object of class `sstack_fit`; see [predict.sstack_fit()], [summary.sstack_fit()] and
#'   [save_model()].
#' @examples
#' study <- example_views("breast_cancer")
#' set.seed(1)
#' AutoStack(study$X, study$y, n_estimators = 20)
#' coef(irBoostSH(study$X, study$y, n_estimators = 10, n_trees = 10))
#' coef(MultiViewStack(list(mean = study$X$mean[1:60, ]), study$y, cv = 2))
#'
#' AutoStack(Ozone ~ . - Day, airquality, n_estimators = 20)
#' @export
AutoStack <- function(X, y, groups = NULL, id = NULL, n_estimators = NULL, ..., data = NULL,
                      transform = NULL, sample_weight = NULL, seed = NULL, n_jobs = NULL,
                      verbose = NULL, formula = NULL, assay = NULL, risk_quantiles = NULL) {
  given <- data_and_outcome(X, y, data, formula, assay)
  study <- read_study(given, id, list(groups = groups, sample_weight = sample_weight))
  if (!is.null(risk_quantiles) && study$outcome$task == "regression") {
    refuse("risk_quantiles is for survival or two classes, and the outcome is numbers.")
  }
  settings <- list(
    n_estimators = n_estimators, transform = transform, n_jobs = n_jobs, verbose = verbose, ...
  )
  settings$risk_quantiles <- risk_quantiles
  fit_model(study$outcome$task, study, match.call(), id, seed, settings)
}

#' @rdname AutoStack
#' @export
irBoostSH <- function(X, y, groups = NULL, id = NULL, n_estimators = 50, n_trees = 50, ...,
                      data = NULL, transform = NULL, seed = NULL, n_jobs = NULL, verbose = NULL,
                      formula = NULL, assay = NULL) {
  study <- read_study(data_and_outcome(X, y, data, formula, assay), id, list(groups = groups))
  fit_model("irBoostSH", study, match.call(), id, seed, list(
    n_estimators = n_estimators, n_trees = n_trees, transform = transform, n_jobs = n_jobs,
    verbose = verbose, ...
  ))
}

#' @rdname AutoStack
#' @export
MultiViewStack <- function(X, y, groups = NULL, id = NULL, clinical = "auto", cv = 5,
                           pos_label = NULL, ..., data = NULL, transform = NULL, seed = NULL,
                           n_jobs = NULL, verbose = NULL, formula = NULL, assay = NULL) {
  study <- read_study(data_and_outcome(X, y, data, formula, assay), id, list(groups = groups))
  fit_model("MultiViewStack", study, match.call(), id, seed, list(
    clinical = clinical, cv = cv, pos_label = as_label(pos_label), transform = transform,
    n_jobs = n_jobs, verbose = verbose, ...
  ))
}

fit_model <- function(estimator, study, call, id, seed, settings) {
  if ("random_state" %in% names(settings)) refuse("Give seed in place of random_state.")
  settings$random_state <- as_seed(seed)
  if (names_a_column(study$groups)) {
    settings$groups <- study$groups
    study$groups <- NULL
  }
  data <- list(study$X, study$outcome$table, study$groups, study$sample_weight)
  found <- call_python(bridge()$fit, c(estimator, data), settings)
  fit <- remembering(found$model, study, id)
  fit$samples <- unlist(found$samples)
  fit$formula <- study$formula
  fit$call <- call
  fit
}

# Adds to a fit what it takes to read new data as the study's were read.
remembering <- function(fit, study, id) {
  fit$levels <- study$outcome$classes
  fit$id <- id
  fit$left_out <- study$left_out
  fit$assays <- study$assays
  fit$response <- study$response
  fit
}
