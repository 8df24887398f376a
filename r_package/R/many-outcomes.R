# Models of a table of outcomes, such as a screen of drugs.

#' Many outcomes at once
#'
#' [AutoStack()], [compare_models()], [validate()] and [biomarkers()] take a table of numeric
#' outcomes, with gaps and in any units. `y` is then a data frame or a matrix with a column for
#' each; a long table of sample, outcome and value; the name of the view that holds them; or
#' `cbind(a, b)` left of `~`. [explain()] and [view_importance()] take the `outcome` to look at.
#'
#' @param fit A fit of several outcomes.
#' @param k How many to choose. Each is chosen for what it adds to the views and to those before it.
#' @param level The coverage of the intervals.
#' @inheritParams predict.sstack_fit
#' @return Data frames. `outcome_table` says which outcomes can be predicted at all: it has each
#'   one's `n_samples`, and its held-out `mse`, `r2` and `r`.
#'
#'   `outcomes_to_measure` has the outcomes that, once given as `known`, say most about the rest.
#'   `error_left` is the share of the others' squared error that is expected to be left.
#'
#'   `rank_outcomes` has a row for each sample and outcome, lowest first: the `prediction` from
#'   `lower` to `upper`, and the same as a `percentile` of the training samples, from `low` to
#'   `high`. `plot(fit, newdata = )` draws those.
#' @examples
#' screen <- example_views("drug_screen")
#' fit <- AutoStack(screen$X, screen$y[-2, ], n_estimators = 20, seed = 1)
#' outcome_table(fit)
#' measured <- screen$y["L001", outcomes_to_measure(fit, 2)$outcome]
#' rank_outcomes(fit, screen$X, known = measured, samples = "L001")
#' plot(fit, newdata = screen$X, known = measured, samples = "L001")
#' @aliases many_outcomes
#' @export
outcome_table <- function(fit) by_outcome(call_python(model_of_many(fit)$outcome_table))

#' @rdname outcome_table
#' @export
outcomes_to_measure <- function(fit, k = 10) {
  by_outcome(call_python(model_of_many(fit)$outcomes_to_measure, settings = list(k = k)))
}

#' @rdname outcome_table
#' @export
rank_outcomes <- function(fit, newdata, known = NULL, samples = NULL, level = 0.9, id = fit[["id"]],
                          absent_features = NULL) {
  require_many(fit, "rank_outcomes")
  new <- read_new(fit, newdata, id, samples, absent_features)
  arguments <- list(new$model, new$X, as_known(known, fit, id), new$samples)
  call_python(bridge()$ranked_outcomes, arguments, list(coverage = level), PREDICT_ARGUMENTS)
}

require_many <- function(fit, what) {
  if (!is.list(fit) || is.null(fit[["outcomes"]])) {
    refuse(what, " is for a model that was fitted on a table of several outcomes.")
  }
}

model_of_many <- function(fit) {
  require_many(fit, "This")
  reticulate::r_to_py(as_model(fit, "fit"))
}

by_outcome <- function(table) new_table(c(list(outcome = rownames(table)), table), rownames(table))

as_known <- function(known, fit, id) {
  if (is.null(known)) {
    return(NULL)
  }
  require_many(fit, "known")
  if (is.atomic(known) && is.null(dim(known))) {
    refuse("known must be a table of samples by outcomes; slice with drop = FALSE to keep one.")
  }
  as_table(known, id, "known")
}
