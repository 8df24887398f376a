# Fitting the models that take views.

AutoStack <- function(X, y, groups = NULL, id = NULL, n_estimators = NULL, ...,
                      seed = NULL, n_jobs = NULL, verbose = NULL) {
  outcome <- as_outcome(y, id)
  estimator <- if (is.null(outcome$classes)) "AutoStackRegressor" else "AutoStackClassifier"
  fit_model(estimator, X, outcome, groups, id, seed, list(
    n_estimators = n_estimators, n_jobs = n_jobs, verbose = verbose, ...
  ))
}

irBoostSH <- function(X, y, groups = NULL, id = NULL, n_estimators = 50, n_trees = 50, ...,
                      seed = NULL, n_jobs = NULL, verbose = NULL) {
  fit_model("IRBoostSHClassifier", X, as_outcome(y, id), groups, id, seed, list(
    n_estimators = n_estimators, n_trees = n_trees, n_jobs = n_jobs, verbose = verbose, ...
  ))
}

MultiViewStack <- function(X, y, groups = NULL, id = NULL, clinical = "auto", cv = 5,
                           pos_label = NULL, ..., seed = NULL, n_jobs = NULL, verbose = NULL) {
  fit_model("MultiViewStackClassifier", X, as_outcome(y, id), groups, id, seed, list(
    clinical = clinical, cv = cv, pos_label = as_label(pos_label), n_jobs = n_jobs,
    verbose = verbose, ...
  ))
}

fit_model <- function(estimator, X, outcome, groups, id, seed, settings) {
  if ("random_state" %in% names(settings)) refuse("Give seed in place of random_state.")
  settings$random_state <- as_seed(seed)
  if (names_a_column(groups)) {
    settings$groups <- groups
    groups <- NULL
  }
  data <- list(as_features(X, id), outcome$table, as_groups(groups, id))
  fit <- call_python(bridge()$fit, c(estimator, data), settings)
  fit$levels <- outcome$classes
  fit$id <- id
  fit
}
