# From a model to findings: explanations, biomarkers, the value of each view, and a report.

#' Why each sample got its prediction
#'
#' Splits each prediction exactly into a baseline and the contributions of features, and of views.
#' It covers [AutoStack()], [BSstack()] and their forests; for other models use
#' [view_importance()].
#'
#' @param x A fitted model.
#' @param newdata The samples to explain, as for [predict.sstack_fit()].
#' @param pos_label The class whose prediction is explained.
#' @param outcome For a model of [many_outcomes], the name of the one that is explained.
#' @param ... Only for another package's function of this name; see [name_clashes].
#' @inheritParams predict.sstack_fit
#' @inheritParams AutoStack
#' @return A list; see [plots] and [tidiers].
#'   \item{prediction, scale}{What is explained, and on which scale. It equals
#'     `baseline + rowSums(features)`, and `baseline + rowSums(views)`.}
#'   \item{features, views}{Matrices of contributions, with a row for each sample.}
#'   \item{baseline, average, absence}{The baseline is the average prediction plus what the absence
#'     of each view contributes.}
#'   \item{label, values}{The class explained, if any, and the samples' features.}
#' @examples
#' study <- example_views("diabetes")
#' fit <- AutoStack(study$X, study$y[1:400], n_estimators = 20, seed = 1)
#' why <- explain(fit, list(clinic = study$X$clinic[401:403, ]))
#' why$features[, 1:4]
#' plot(why, sample = "P401")
#' @export
explain <- function(x, ...) {
  is_theirs <- missing(x) || !inherits(x, c("sstack_fit", "sstack_stack"))
  if (is_theirs && !is.null(theirs <- masked_function("explain"))) {
    return(call_again(theirs))
  }
  UseMethod("explain")
}

#' @rdname explain
#' @export
explain.sstack_fit <- function(x, newdata, id = x[["id"]], pos_label = NULL, n_jobs = NULL,
                               verbose = NULL, outcome = NULL, absent_features = NULL,
                               assay = NULL, ...) {
  chkDots(...)
  model <- if (is_stack(x)) as_stack_model(x$BSmodel) else as_model(x, "x")
  newdata <- with_assay(newdata, assay)
  taxa <- taxa_of(newdata <- views_for_fit(newdata, x))
  newdata <- if (is_stack(x)) {
    as_databases(newdata)
  } else {
    new_samples(newdata, x, list(model), absent_features, id)
  }
  X <- as_features(newdata, id, "newdata")
  found <- call_python(
    python_package()$explain, list(model, X),
    list(pos_label = as_label(pos_label), outcome = outcome, n_jobs = n_jobs, verbose = verbose),
    c(X = "newdata")
  )
  tables <- vapply(found, is.data.frame, NA)
  if (!is_stack(x) && !is.null(samples <- prediction_order(newdata, X, model))) {
    found[tables] <- lapply(found[tables], function(table) table[samples, , drop = FALSE])
  }
  vectors <- intersect(c("prediction", "baseline", "average", "label"), names(found)[tables])
  found[vectors] <- lapply(found[vectors], named_column)
  matrices <- c("features", "views", "absence")
  found[matrices] <- lapply(found[matrices], as.matrix, rownames.force = TRUE)
  colnames(found$features) <- without_made_up_view(colnames(found$features))
  names(found$values) <- without_made_up_view(names(found$values))
  found$taxa <- unlist(unname(Map(taxa, names(taxa), f = function(own, view) {
    stats::setNames(own, paste0(view, "::", names(own)))
  })))
  text <- gsub(paste0("\\b", MADE_UP_VIEW, "::"), "", found$text)
  new_report(replace(found, "text", text), "sstack_explanation")
}

# What Python calls the blocks that it finds in one table, whose columns are each named once.
MADE_UP_VIEW <- "block[0-9]+"

is_made_up_view <- function(views) grepl(paste0("^", MADE_UP_VIEW, "$"), views)

without_made_up_view <- function(columns) {
  bare <- sub(paste0("^", MADE_UP_VIEW, "::"), "", columns)
  if (anyDuplicated(bare)) columns else bare
}

#' @export
explain.sstack_stack <- explain.sstack_fit

# Whichever package is attached last, its generic of this name finds the methods.
#' @rawNamespace S3method(generics::explain, sstack_fit)
#' @rawNamespace S3method(generics::explain, sstack_stack)
#' @rawNamespace S3method(dplyr::explain, sstack_fit)
#' @rawNamespace S3method(dplyr::explain, sstack_stack)
NULL

#' Which features go with the outcome, and by how much
#'
#' Gives each feature a linear, logistic or Cox regression of its own, beside the covariates and
#' among the samples that have it, and controls false discoveries. It then chooses a small panel of
#' the findings, and fits a model of them.
#'
#' @param adjust Covariates, such as age or batch, that effects are adjusted for: names of columns
#'   or views, or a table matched like `y`.
#' @param by A category such as the study: a vector matched like `y`, or the name of a column. It is
#'   adjusted for, and each feature also gets its effect within each level.
#' @param fdr The share of false discoveries to allow.
#' @param panel_size The most features in the panel; 0 for none, which is quicker.
#' @inheritParams compare_models
#' @return A list; see [plots] and [tidiers].
#'   \item{table}{Every feature, lowest `p_value` first. Its `effect` is a difference, an odds ratio
#'     or a hazard ratio, with a 95% interval from `low` to `high`, for the `contrast` named.
#'     `q_value` is Benjamini and Hochberg's. Findings that are strongly correlated share a
#'     `cluster`. With `by`, `p_heterogeneity` tests whether the levels' effects differ. For
#'     [many_outcomes] there is a row for each `outcome` and feature, and no panel.}
#'   \item{found, by_level}{The rows with a `q_value` below `fdr`; the effects within `by`.}
#'   \item{panel, panel_model}{A few findings that predict together, and a [panel_model] of them and
#'     the covariates, which is `NULL` if there are neither.}
#'   \item{panel_scores, panel_gain}{That model's scores, and its gain over the covariates, on
#'     samples that did not choose the panel.}
#'   \item{statement, effect_name, fdr, adjusted, notes}{What is needed to read the table.}
#' @examples
#' found <- biomarkers(Ozone ~ ., airquality, adjust = "Month", seed = 1)
#' found
#' plot(found)
#' found$panel_model
#' @export
biomarkers <- function(X, y, groups = NULL, adjust = NULL, id = NULL, fdr = 0.1, panel_size = 10,
                       pos_label = NULL, views = NULL, transform = NULL, data = NULL, seed = NULL,
                       n_jobs = NULL, verbose = NULL, by = NULL, formula = NULL, assay = NULL) {
  given <- data_and_outcome(X, y, data, formula, assay)
  study <- read_study(given, id, list(groups = groups, adjust = adjust, by = by))
  found <- analyse(python_package()$biomarkers, study, seed, taxa = study$taxa, list(
    adjust = study$adjust, by = study$by, fdr = fdr, panel_size = panel_size, pos_label = pos_label,
    views = views, transform = transform, n_jobs = n_jobs, verbose = verbose
  ))
  found$adjusted <- as.character(found$adjusted)
  if (!is.null(found$panel_model)) found$panel_model <- remembering(found$panel_model, study, id)
  new_report(found, "sstack_biomarkers")
}

#' What each view, and more samples of it, would buy
#'
#' Gives each view's score alone, and its gain over all the others with an interval. Learning
#' curves set more patients against measuring the view in more of the patients there are.
#'
#' @param n_points Points on each learning curve; 0 leaves the curves out.
#' @param costly The views that get learning curves; by default all.
#' @inheritParams compare_models
#' @inheritParams view_importance
#' @return A list of the data frames `table` and `curves`, with the `metric`, `pos_label` and
#'   `notes`; see [plots] and [tidiers].
#' @examples
#' study <- example_views("diabetes")
#' value <- view_value(study$X, study$y, cv = 3, repeats = 1, n_points = 0, seed = 1)
#' value
#' plot(value)
#' @export
view_value <- function(X, y, groups = NULL, id = NULL, metric = NULL, cv = 5, repeats = 3,
                       n_points = 3, costly = NULL, pos_label = NULL, views = NULL,
                       transform = NULL, data = NULL, seed = NULL, n_jobs = NULL,
                       verbose = NULL, formula = NULL, assay = NULL) {
  study <- read_study(data_and_outcome(X, y, data, formula, assay), id, list(groups = groups))
  found <- analyse(python_package()$view_value, study, seed, list(
    metric = metric, cv = cv, repeats = repeats, n_points = n_points, costly = costly,
    pos_label = pos_label, views = views, transform = transform, n_jobs = n_jobs, verbose = verbose
  ))
  new_report(found, "sstack_view_value")
}

#' The whole study as one HTML file
#'
#' Writes the cohort, the main findings in words, the comparison with its curves, the value of each
#' view, the biomarkers with the panel's formula, and the methods into a file that makes no network
#' request.
#'
#' @param path The file to write.
#' @param title The report's heading.
#' @param baseline The views that the others must add to; by default the narrow ones, as clinical
#'   tables are.
#' @param learning_curves Whether to show what more samples would buy. It takes about twice as long.
#' @param list_samples Whether to list each sample's prediction. By default no patient is named.
#' @inheritParams biomarkers
#' @inheritParams compare_models
#' @return The path, invisibly.
#' @examples
#' report(Ozone ~ ., airquality, tempfile(fileext = ".html"), cv = 2, repeats = 1)
#' @export
report <- function(X, y, path, groups = NULL, adjust = NULL, by = NULL, id = NULL, title = NULL,
                   list_samples = FALSE, cv = 5, repeats = 3, pos_label = NULL, views = NULL,
                   transform = NULL, data = NULL, seed = NULL, n_jobs = NULL, verbose = NULL,
                   horizon = NULL, baseline = NULL, learning_curves = FALSE, formula = NULL,
                   assay = NULL) {
  if (missing(X)) X <- NULL
  if (missing(y)) y <- NULL
  # Where the formula or the data are given by name, the path comes earlier among the rest.
  if (missing(path) && !(is.null(data) && is.null(formula))) {
    path <- y %or% X
    if (is.null(y)) X <- NULL else y <- NULL
  }
  if (missing(path) || !is.character(path)) {
    refuse("path is missing; name the file to write, as in \"report.html\".")
  }
  given <- data_and_outcome(X, y, data, formula, assay)
  study <- read_study(given, id, list(groups = groups, by = by, adjust = adjust))
  if (length(study$taxa)) study$X <- bridge()$named_by_taxa(study$X, study$taxa)
  invisible(analyse(python_package()$report, study, seed, list(
    adjust = study$adjust, by = study$by, title = title, list_samples = list_samples, cv = cv,
    repeats = repeats, pos_label = pos_label, views = views, transform = transform,
    horizon = horizon, baseline = baseline, learning_curves = learning_curves, n_jobs = n_jobs,
    verbose = verbose
  ), path.expand(path)))
}
