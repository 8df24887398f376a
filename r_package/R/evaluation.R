# Describing a data set, comparing models on it, and asking what a model relies on.

staircase <- function(X, id = NULL, views = NULL) {
  found <- call_python(python_package()$Staircase, list(as_features(X, id)), list(views = views))
  found$presence <- as.matrix(found$presence)
  new_report(found, "sstack_staircase")
}

compare_models <- function(X, y, models = NULL, groups = NULL, id = NULL, cv = 5, repeats = 3,
                           pos_label = NULL, views = NULL, seed = NULL, n_jobs = NULL,
                           verbose = NULL) {
  outcome <- as_outcome(y, id)
  if (inherits(models, "sstack_fit")) models <- list(models)
  if (is.character(models) || is.list(models)) models <- as_rivals(models)
  found <- call_python(python_package()$compare, list(as_features(X, id), outcome$table), list(
    models = models, groups = as_groups(groups, id), cv = cv, repeats = repeats,
    task = if (is.null(outcome$classes)) "regression" else "classification",
    pos_label = as_label(pos_label), views = views, random_state = as_seed(seed),
    n_jobs = n_jobs, verbose = verbose
  ))
  if (!is.null(outcome$classes)) {
    found$classes <- intersect(outcome$classes, found$classes)
    found$predictions <- with_levels(found$predictions, outcome$classes)
  }
  found$notes <- as.character(found$notes)
  new_report(found, "sstack_comparison")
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

with_levels <- function(predictions, levels) {
  labels <- c("observed", "predicted")
  predictions[labels] <- lapply(predictions[labels], factor, levels)
  probabilities <- paste0("proba_", levels)
  predictions[setdiff(probabilities, names(predictions))] <- 0
  predictions[c(setdiff(names(predictions), probabilities), probabilities)]
}

view_importance <- function(fit, X, y, id = fit[["id"]], n_repeats = 10, metric = NULL,
                            pos_label = NULL, features = TRUE, seed = NULL, n_jobs = NULL,
                            verbose = NULL) {
  data <- list(as_model(fit, "fit"), as_features(X, id), as_outcome(y, id)$table)
  found <- call_python(python_package()$importance, data, list(
    n_repeats = n_repeats, metric = metric, pos_label = as_label(pos_label), features = features,
    random_state = as_seed(seed), n_jobs = n_jobs, verbose = verbose
  ))
  new_report(found, "sstack_importance")
}
