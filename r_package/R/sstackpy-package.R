#' Prediction when whole blocks of features are missing
#'
#' See the blocks of your data with [staircase()], fit [AutoStack()], and judge it with
#' [compare_models()] and [validate()]. [biomarkers()], [view_value()], [explain()] and
#' [report()] turn it into findings. Scripts written for Sstack use [BSstack()]. Python starts at
#' the first call that needs it; see [install_sstack_py()].
#'
#' @section Formulas and columns:
#' `y`, `groups`, `by` and `sample_weight` may each name a column, of a container's sample data or
#' of a data frame. A formula names the outcome and the features at once, before the data or after
#' it: `AutoStack(Surv(days, dead) ~ . + age, miniACC)`. The fit remembers that outcome, so
#' `validate(fit, newdata)` finds it in a new cohort.
#'
#' On its right stand views and columns, joined by `+` and `-`. `.` is every view of a container
#' or list, or every other column of one table. Sample data usually hold other outcomes, so they
#' are features only where they are named, and then form the view `sample_data`. No row is dropped
#' for a gap in a feature.
#'
#' @section Matching samples:
#' Samples are matched exactly by row names, by the names of a vector, or by the column that `id`
#' names. Without ids, position is used if all lengths agree; beside a container, it is the
#' position in its sample data. Automatic row names also match slices of the same table, such as
#' `df[200:400, ]`. A tibble forgets its row numbers when it is sliced, so give it `id`.
#'
#' @section Values:
#' Columns may be numeric, logical, character, factors, 64-bit integers or haven's labelled
#' vectors. An ordered factor's order is used. Whatever `is.na()` calls missing is a gap, and a row
#' of gaps in a view means that the view is absent. A sample without an outcome is left out.
#'
#' @section Conditions:
#' Errors have class `sstack_error`, and warnings `sstack_warning`.
#'
#' @importFrom stats coef fitted formula nobs predict residuals update
#' @aliases sstackpy
"_PACKAGE"

.onLoad <- function(libname, pkgname) {
  if (reticulate_is_recent() && carries_python_code()) {
    reticulate::py_require(requirements_to_add(), python_project()$`requires-python`)
  }
  if (isNamespaceLoaded("parsnip")) register_with_parsnip()
  setHook(packageEvent("parsnip", "onLoad"), function(...) register_with_parsnip())
}

.onAttach <- function(libname, pkgname) {
  if (!reticulate_is_recent()) packageStartupMessage(old_reticulate_advice())
}
