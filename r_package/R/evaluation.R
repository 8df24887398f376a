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
staircase <- function(X, id = NULL, views = NULL, assay = NULL) {
  X <- as_features(training_views(with_assay(X, assay)), id)
  found <- call_python(python_package()$Staircase, list(X), list(views = views))
  found$presence <- as.matrix(found$presence)
  new_report(found, "sstack_staircase")
}

#' Cross-validate models on the same folds
#'
#' Scores models against each other, and against a baseline that sees only what is missing.
#'
#' @param models Names of built-in models, such as `"AutoStack"`, `"forest"`, `"linear"` and, for
#'   survival, `"Cox"`; by default all that suit the outcome. A view's name, or several as
#'   `"clinic+lab"`, is a baseline: `AutoStack` on those alone. The other views are then said to
#'   add to the best baseline or not. A list, with names or without, may also hold fitted models.
#'   Each is fitted afresh in each fold, on those of the data's features that it was fitted on; one
#'   that knows none of them gets all.
#' @param horizon For survival, a time at which to score too. It adds the time-dependent AUC, the
#'   Brier score, observed over expected events, and the net benefit.
#' @param cv,repeats The number of folds, and how often they are dealt.
#' @param views A named list of one table's column names.
#' @param by A possible confounder, such as the batch: a vector matched like `y`, or the name of a
#'   column. Scores are then also given within each level, beside a baseline that sees only `by`.
#' @param test `"corrected"` is Nadeau and Bengio's t-test, which allows for folds that share
#'   training samples. `"wilcoxon"` does not, and is only for reproducing papers.
#' @param ... Only for another package's function of this name; see [name_clashes].
#' @inheritParams AutoStack
#' @return A list that prints as a table of scores; see [plots], [tidiers] and [risk_groups()].
#'   \item{table, by_level}{Each model's metrics with 95% intervals: overall, and within `by`.}
#'   \item{predictions, fold_scores}{Held-out predictions, and each fold's scores.}
#'   \item{tests}{The differences between models, with intervals and p-values.}
#'   \item{by_outcome}{For [many_outcomes], each one's scores; `table` has their means.}
#'   \item{gain}{What the other views add to a baseline, by one learner with and without them.}
#'   \item{net_benefit}{The decision curves, for two classes or at the horizon.}
#'   \item{statement, classes, pos_label, horizon, notes}{What is needed to read the scores.}
#' @examples
#' study <- example_views("diabetes")
#' scores <- compare_models(study$X, study$y, "linear", cv = 3, repeats = 1, seed = 1)
#' scores
#' plot(scores)
#' @export
compare_models <- function(X, y, models = NULL, groups = NULL, id = NULL, cv = 5, repeats = 3,
                           pos_label = NULL, views = NULL, seed = NULL, n_jobs = NULL,
                           verbose = NULL, data = NULL, by = NULL, transform = NULL,
                           test = "corrected", horizon = NULL, formula = NULL, assay = NULL, ...) {
  is_theirs <- if (missing(X)) ...length() > 0 else is.list(X) && is.call(X[["call"]])
  if (is_theirs && !is.null(theirs <- masked_function("compare_models"))) {
    return(call_again(theirs))
  }
  refuse_further(...)
  given <- data_and_outcome(X, y, data, formula, assay)
  study <- read_study(given, id, list(groups = groups, by = by))
  if (inherits(models, "sstack_fit")) models <- list(models)
  if (is.character(models) || is.list(models)) models <- as_rivals(models)
  found <- analyse(bridge()$compare_fits, study, seed, list(
    models = models, by = study$by, cv = cv, repeats = repeats, test = test, pos_label = pos_label,
    horizon = horizon, views = views, transform = transform, n_jobs = n_jobs, verbose = verbose
  ))
  new_scores(found, study$outcome$classes, "sstack_comparison")
}

# Calls one of Python's analyses of a whole study.
analyse <- function(analysis, study, seed, settings, ..., taxa = NULL) {
  settings$pos_label <- as_label(settings[["pos_label"]])
  shared <- list(groups = study$groups, task = study$outcome$task, random_state = as_seed(seed))
  arguments <- list(study$X, study$outcome$table, ...)
  call_naming_taxa(analysis, taxa, arguments, c(settings, shared))
}

# A fit stands for its settings and its features: each fold fits a fresh copy.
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

#' Score fitted models on a new cohort
#'
#' Gives the metrics of [compare_models()] with intervals: overall, for each pattern of views and
#' for each level of `by`. Its notes say which views have shifted, and whether any sample was also
#' in training.
#'
#' @param fit A fitted model. `validate` also takes a named list of them, which it scores on the
#'   samples that all can predict, and tests in pairs. Each takes the views that it knows.
#' @param X,y Samples that the model was not fitted on, and their outcome, as for [AutoStack()].
#'   Of a formula only the outcome counts, since the model knows its features. If the model was
#'   fitted with a formula or the name of a column, `y` is by default that outcome.
#' @param newdata The same as `X`, as `predict` spells it.
#' @param by A vector matched like `y`, or the name of a column, to score within each level of.
#' @inheritParams predict.sstack_fit
#' @inheritParams compare_models
#' @return A list that prints as a table of scores; see [plots], [tidiers] and [risk_groups()].
#'   \item{table, by_pattern, by_level}{Metrics with 95% intervals.}
#'   \item{tests}{For several models, their differences, with intervals and p-values.}
#'   \item{calibration}{Observed against predicted, in groups of samples.}
#'   \item{shifts}{How far each view lies from the training samples.}
#'   \item{predictions, by_outcome, net_benefit, statement, classes, pos_label, horizon, notes}{As
#'     for [compare_models()].}
#' @examples
#' whole <- AutoStack(Ozone ~ ., airquality[c(TRUE, FALSE), ], n_estimators = 20, seed = 1)
#' wind <- update(whole, . ~ Wind)
#' scores <- validate(list(whole = whole, wind = wind), airquality[c(FALSE, TRUE), ])
#' scores
#' plot(scores, what = "calibration")
#' @export
validate <- function(fit, X, y, groups = NULL, by = NULL, id = NULL, pos_label = NULL, data = NULL,
                     seed = NULL, horizon = NULL, newdata = NULL, formula = NULL, assay = NULL,
                     known = NULL, absent_features = NULL, ...) {
  is_theirs <- missing(fit) || !holds_fit(fit)
  if (is_theirs && !is.null(theirs <- masked_function("validate"))) {
    return(call_again(theirs))
  }
  refuse_further(...)
  if (!missing(X) && holds_fit(X)) {
    refuse("Give several models as one list, as in validate(list(clinical = a, whole = b), X).")
  }
  given <- data_and_outcome(X, y, data %or% newdata, formula, assay)
  vectors <- list(groups = groups, by = by)
  cohort <- read_cohort(fit, given, id, vectors, absent_features, parent.frame(), several = TRUE)
  found <- call_python(python_package()$validate, cohort$arguments, list(
    groups = cohort$groups, by = cohort$by, pos_label = as_label(pos_label), horizon = horizon,
    known = as_known(known, cohort$fit, cohort$id), random_state = as_seed(seed)
  ))
  new_scores(found, class_levels(cohort$fit), "sstack_validation")
}

is_list_of_fits <- function(x) {
  is.list(x) && !is.object(x) && any(vapply(x, inherits, NA, "sstack_fit"))
}

holds_fit <- function(x) inherits(x, "sstack_fit") || is_list_of_fits(x)

read_cohort <- function(fit, given, id, vectors, absent_features, enclosure, several = FALSE) {
  if (several && is_list_of_fits(fit)) {
    if (is.null(names(fit)) || !all(nzchar(names(fit))) || anyDuplicated(names(fit))) {
      refuse("Give each model a name of its own, as in list(clinical = a, whole = b).")
    }
    model <- models <- Map(as_model, fit, paste0("fit$", names(fit)))
    fit <- as_one_fit(fit)
  } else {
    models <- list(model <- as_model(fit, "fit"))
  }
  id <- id %or% fit[["id"]]
  given$X <- views_for_fit(given$X, fit)
  given$y <- given$y %or% remembered_outcome(fit, given$X, enclosure)
  for_fit <- function(X) new_samples(X, fit, models, absent_features, id)
  cohort <- read_study(given, id, vectors, fit, for_fit)
  arguments <- list(model, cohort$X, cohort$outcome$table)
  c(cohort, list(arguments = arguments, fit = fit, id = id))
}

#' What became of each risk group
#'
#' Gives Kaplan-Meier curves, hazard ratios and a log-rank test for groups of predicted risk.
#'
#' @param x For survival, the result of [compare_models()] or [validate()]. Or a fit, whose training
#'   samples are then placed by their held-out risks.
#' @param model Which of a result's models; by default the first.
#' @param n_groups By default a fitted model's own groups, whose cut-offs were fixed in training,
#'   and thirds of a comparison's risks. Another number makes equal groups.
#' @return A list that prints as its table; see [plots].
#'   \item{table}{Each group's samples, events and median time, and its hazard ratio against the
#'     first, with a 95% interval.}
#'   \item{curves}{The curves, with 95% bands and the numbers at risk.}
#'   \item{p_value, cutoffs}{The log-rank test, and where the cut-offs came from.}
#' @examplesIf requireNamespace("survival", quietly = TRUE)
#' fit <- AutoStack(Surv(time, status) ~ . - inst, survival::lung, n_estimators = 20, seed = 1)
#' risk_groups(fit)
#' plot(risk_groups(fit))
#' @export
risk_groups <- function(x, model = NULL, n_groups = NULL) {
  found <- if (inherits(x, "sstack_scores")) {
    model <- model %or% x$table$model[1]
    ask_of_predictions(bridge()$risk_groups, x, list(model = model, n_groups = n_groups))
  } else if (inherits(x, "sstack_fit")) {
    model <- "Held out"
    call_python(bridge()$held_out_risk_groups, list(as_model(x, "x")), list(n_groups = n_groups))
  } else {
    refuse("x must be a fit, or a result of compare_models or validate; got ", class(x)[1], ".")
  }
  new_report(c(found, model = model), "sstack_risk_groups")
}

ask_of_predictions <- function(f, scores, settings) {
  if (is.null(scores$levelled)) {
    refuse("This result is from release 0.1.0; compare the models again.")
  }
  if (scores$task == "many outcomes") refuse("This is for one outcome; the result has several.")
  table <- scores$levelled
  if (!is.null(scores$classes)) table$observed <- as.character(table$observed)
  call_python(f, list(list(
    table = as_table(table, NULL, "x"), task = scores$task,
    labels = as_names(as.character(scores$classes)), pos_label = scores$pos_label,
    times = as.array(as.double(scores$times)), horizon = scores$horizon
  )), settings)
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
#' @param outcome For a model of [many_outcomes], the name of one.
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
view_importance <- function(fit, X, y, id = NULL, n_repeats = 10, metric = NULL,
                            pos_label = NULL, features = TRUE, seed = NULL, n_jobs = NULL,
                            verbose = NULL, data = NULL, groups = NULL, newdata = NULL,
                            formula = NULL, assay = NULL, absent_features = NULL, outcome = NULL) {
  given <- data_and_outcome(X, y, data %or% newdata, formula, assay)
  cohort <- read_cohort(fit, given, id, list(groups = groups), absent_features, parent.frame())
  found <- call_naming_taxa(python_package()$importance, cohort$taxa, cohort$arguments, list(
    n_repeats = n_repeats, metric = metric, pos_label = as_label(pos_label), features = features,
    groups = cohort$groups, outcome = outcome, random_state = as_seed(seed), n_jobs = n_jobs,
    verbose = verbose
  ))
  new_report(found, "sstack_importance")
}
