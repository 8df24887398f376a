# Describing a data set, and scoring models on it.

#' The blocks of a data set
#'
#' Finds the blocks of features, and which samples have each.
#'
#' @param X Data, as for [AutoStack()].
#' @param views A named list of one table's column names, if its gaps should not decide the blocks.
#' @inheritParams AutoStack
#' @return A list that prints as a diagram; see [plots] and [tidiers].
#'   \item{blocks}{Each block's features, from most samples to fewest.}
#'   \item{presence}{A logical matrix of samples by blocks.}
#'   \item{steps}{A data frame of the patterns of blocks that occur, with `n_samples`.}
#'   \item{is_strict}{Whether each block's samples include all those of the next.}
#' @examples
#' steps <- staircase(example_views("diabetes")$X)
#' steps
#' plot(steps)
#' @export
staircase <- function(X, id = NULL, views = NULL) {
  found <- call_python(python_package()$Staircase, list(as_features(X, id)), list(views = views))
  found$presence <- as.matrix(found$presence)
  new_report(found, "sstack_staircase")
}

#' Cross-validate models on the same folds
#'
#' Scores models against each other, and against a baseline that sees only what is missing.
#'
#' @param models Names of built-in models, such as `"AutoStack"`, `"forest"`, `"linear"` and, for
#'   survival, `"Cox"`; by default all that suit the outcome. A view's name is `AutoStack` on that
#'   view alone. A list, with names or without, may also hold fitted models: their settings are
#'   fitted afresh in each fold.
#' @param cv,repeats The number of folds, and how often they are dealt.
#' @param views A named list of one table's column names.
#' @param by A possible confounder, such as the batch: a vector matched like `y`, or the name of a
#'   column. Scores are then also given within each level, beside a baseline that sees only `by`.
#' @param test `"corrected"` is Nadeau and Bengio's t-test, which allows for folds that share
#'   training samples. `"wilcoxon"` does not, and is only for reproducing papers.
#' @inheritParams AutoStack
#' @return A list that prints as a table of scores; see [plots] and [tidiers].
#'   \item{table, by_level}{Each model's metrics with 95% intervals: overall, and within `by`.}
#'   \item{predictions, fold_scores}{Held-out predictions, and each fold's scores.}
#'   \item{tests}{The differences between models, with intervals and p-values.}
#'   \item{classes, pos_label, notes}{What is needed to read the scores.}
#' @examples
#' study <- example_views("diabetes")
#' scores <- compare_models(study$X, study$y, "linear", cv = 3, repeats = 1, seed = 1)
#' scores
#' plot(scores)
#' @export
compare_models <- function(X, y, models = NULL, groups = NULL, id = NULL, cv = 5, repeats = 3,
                           pos_label = NULL, views = NULL, seed = NULL, n_jobs = NULL,
                           verbose = NULL, data = NULL, by = NULL, transform = NULL,
                           test = "corrected") {
  study <- read_study(X, y, data, id, list(groups = groups, by = by))
  if (inherits(models, "sstack_fit")) models <- list(models)
  if (is.character(models) || is.list(models)) models <- as_rivals(models)
  found <- analyse("compare", study, seed, list(
    models = models, by = study$by, cv = cv, repeats = repeats, test = test, pos_label = pos_label,
    views = views, transform = transform, n_jobs = n_jobs, verbose = verbose
  ))
  new_scores(found, study$outcome$classes, "sstack_comparison")
}

# Calls one of Python's analyses of a whole study.
analyse <- function(name, study, seed, settings, ...) {
  settings$pos_label <- as_label(settings[["pos_label"]])
  shared <- list(groups = study$groups, task = study$outcome$task, random_state = as_seed(seed))
  call_python(
    python_package()[[name]], list(study$X, study$outcome$table, ...), c(settings, shared)
  )
}

# A fit stands for its settings: each fold fits a fresh copy.
as_rivals <- function(models) {
  labels <- names(models)
  rivals <- lapply(unname(models), function(model) {
    if (inherits(model, "sstack_fit")) as_model(model, "models") else model
  })
  for (at in which(nzchar(labels))) rivals[[at]] <- reticulate::tuple(labels[at], rivals[[at]])
  rivals
}

new_scores <- function(found, levels, class) {
  if (!is.null(levels)) {
    found$classes <- intersect(levels, found$classes)
    found$predictions <- with_levels(found$predictions, levels)
  }
  new_report(found, c(class, "sstack_scores"))
}

with_levels <- function(predictions, levels) {
  labels <- c("observed", "predicted")
  predictions[labels] <- lapply(predictions[labels], factor, levels)
  probabilities <- paste0("proba_", levels)
  predictions[setdiff(probabilities, names(predictions))] <- 0
  predictions[c(setdiff(names(predictions), probabilities), probabilities)]
}

#' Score a fitted model on a new cohort
#'
#' Gives the metrics of [compare_models()] with intervals: overall, for each pattern of views and
#' for each level of `by`. Its notes say which views have shifted, and whether any sample was also
#' in training.
#'
#' @param fit A fitted model.
#' @param X,y Samples that the model was not fitted on, and their outcome, as for [AutoStack()].
#'   Of a formula only the outcome counts, since the model knows its features.
#' @param by A vector matched like `y`, or the name of a column, to score within each level of.
#' @inheritParams AutoStack
#' @return A list that prints as a table of scores; see [plots] and [tidiers].
#'   \item{table, by_pattern, by_level}{Metrics with 95% intervals.}
#'   \item{calibration}{Observed against predicted, in groups of samples.}
#'   \item{shifts}{How far each view lies from the training samples.}
#'   \item{predictions, classes, pos_label, notes}{As for [compare_models()].}
#' @examples
#' study <- example_views("diabetes")
#' fit <- AutoStack(study$X, study$y[1:300], n_estimators = 20, seed = 1)
#' scores <- validate(fit, study$X, study$y[301:442])
#' scores
#' plot(scores, what = "calibration")
#' @export
validate <- function(fit, X, y, groups = NULL, by = NULL, id = fit[["id"]], pos_label = NULL,
                     data = NULL, seed = NULL) {
  cohort <- read_cohort(fit, X, y, data, id, list(groups = groups, by = by))
  found <- call_python(python_package()$validate, cohort$arguments, list(
    groups = cohort$groups, by = cohort$by, pos_label = as_label(pos_label),
    random_state = as_seed(seed)
  ))
  new_scores(found, class_levels(fit), "sstack_validation")
}

read_cohort <- function(fit, X, y, data, id, vectors = list()) {
  model <- as_model(fit, "fit")
  for_fit <- function(given) new_samples(given, fit, model)
  cohort <- read_study(X, y, data, id, vectors, fit, for_fit)
  c(cohort, list(arguments = list(model, cohort$X, cohort$outcome$table)))
}

#' Permutation importance of views and features
#'
#' Measures how much worse a model scores when a view, or a feature, is shuffled among the samples
#' that have it. For features with error control see [biomarkers()], and for what a view is worth
#' [view_value()].
#'
#' @param n_repeats Shuffles of each view and feature.
#' @param metric Any that [compare_models()] reports; by default `"mse"`, `"brier"` or
#'   `"concordance"`.
#' @param features `FALSE` scores the views alone.
#' @inheritParams validate
#' @inheritParams AutoStack
#' @return A list of the data frames `views` and `features`, most important first, with the
#'   `metric`, its unshuffled `baseline`, and `pos_label`; see [plots] and [tidiers].
#' @examples
#' study <- example_views("diabetes")
#' fit <- AutoStack(study$X, study$y[1:300], n_estimators = 20, seed = 1)
#' found <- view_importance(fit, study$X, study$y[301:442], n_repeats = 3, seed = 1)
#' found
#' plot(found, "features")
#' @export
view_importance <- function(fit, X, y, id = fit[["id"]], n_repeats = 10, metric = NULL,
                            pos_label = NULL, features = TRUE, seed = NULL, n_jobs = NULL,
                            verbose = NULL, data = NULL, groups = NULL) {
  cohort <- read_cohort(fit, X, y, data, id, list(groups = groups))
  found <- call_python(python_package()$importance, cohort$arguments, list(
    n_repeats = n_repeats, metric = metric, pos_label = as_label(pos_label), features = features,
    groups = cohort$groups, random_state = as_seed(seed), n_jobs = n_jobs, verbose = verbose
  ))
  new_report(found, "sstack_importance")
}
