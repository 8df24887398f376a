# New data, cut and completed to what fitted models take.

# The views in which a panel model holds covariates that came from beside the features.
COVARIATE_VIEWS <- c("covariates", "by")

# Takes from new data what `fit` was fitted on. A misspelt view of a plain list stays an error.
# A view that the data have stays even if no sample has it: unlike one that is left out, it says
# that the assay was on offer.
new_samples <- function(X, fit, models, absent_features = NULL, id = fit[["id"]]) {
  X <- views_for_fit(X, fit)
  features <- features_of_models(models)
  # A workflow that was fitted before release 0.3.0 learnt the names with their backticks.
  if (!any(grepl("`", c(names(features), unlist(features)), fixed = TRUE))) {
    X <- without_backticks(X)
  }
  if (inherits(fit, "sstack_panel")) X <- with_covariates(X, features, id)
  if (inherits(X, "sstack_views")) {
    # Among several, a model of one plain table finds its columns in any view.
    of_tables <- unlist(features[is_made_up_view(names(features))])
    wanted <- c(features[[SAMPLE_VIEW]], setdiff(of_tables, unlist(lapply(X, colnames))))
    X <- with_sample_view(X, intersect(wanted, names(attr(X, "sample_data"))))
    is_wanted <- names(X) %in% c(fit$views, if (length(models) > 1) SAMPLE_VIEW)
    if (any(is_wanted)) X <- X[is_wanted]
  }
  if (is_list_of_tables(X) && !is.null(names(X))) X <- X[!names(X) %in% fit$left_out]
  if (!is.null(absent_features)) X <- with_absent_features(X, features, absent_features)
  # Such as the dates beside the features, or a Surv.
  without_unreadable <- function(table) {
    if (!is.data.frame(table)) {
      return(table)
    }
    kept <- names(table) %in% c(unlist(features, use.names = FALSE), id) | is_readable(table)
    if (all(kept)) table else table[, kept, drop = FALSE]
  }
  if (!is_list_of_tables(X)) {
    return(without_unreadable(X))
  }
  replace(X, TRUE, lapply(X, without_unreadable))
}

features_of_models <- function(models) {
  by_view <- do.call(c, lapply(unname(models), function(model) {
    call_python(bridge()$features, list(model))
  }))
  lapply(split(by_view, factor(names(by_view), unique(names(by_view)))), function(parts) {
    unique(unlist(parts, use.names = FALSE))
  })
}

# Finds a panel's covariates among the columns of new data, as they were found in training.
with_covariates <- function(X, features, id) {
  for (view in setdiff(intersect(COVARIATE_VIEWS, names(features)), view_names(X))) {
    columns <- features[[view]]
    if (!all(columns %in% column_names(X))) {
      caution(
        "The new data lack the covariates ", some(columns), " or some of them, so the training ",
        "samples' means stand in. Give them as columns, or as the view '", view, "'."
      )
      next
    }
    held <- take_columns(X, columns, "The panel", id)
    if (view == "by") held <- with_text_for_logicals(held)
    if (is_list_of_tables(X)) {
      X[[view]] <- held
    } else {
      X <- as.data.frame(X)
      X[if (length(view_names(X))) paste0(view, "::", columns) else columns] <- held[columns]
    }
  }
  X
}

# Adds the features that a view lacks, such as taxa that were pruned for having no reads.
with_absent_features <- function(X, features, how) {
  value <- c(zero = 0, missing = NA)[[one_of(how, c("zero", "missing"), "absent_features")]]
  complete <- function(table, wanted) {
    # A view with none of its features is absent, or misnamed.
    if (!any(wanted %in% colnames(table)) || !length(lacking <- setdiff(wanted, colnames(table)))) {
      return(table)
    }
    added <- matrix(value, nrow(table), length(lacking), dimnames = list(NULL, lacking))
    present <- table[, intersect(wanted, colnames(table)), drop = FALSE]
    added[rowSums(!is.na(present)) == 0, ] <- NA
    cbind(table, added)
  }
  for (view in names(features)) {
    if (!is_list_of_tables(X)) {
      prefix <- if (view %in% view_names(X)) paste0(view, "::")
      X <- complete(X, paste0(prefix, features[[view]]))
    } else if (view %in% setdiff(names(X), c(SAMPLE_VIEW, COVARIATE_VIEWS))) {
      X[[view]] <- complete(X[[view]], features[[view]])
    }
  }
  X
}

# Stands for several fits as one, so that one reading of a cohort serves them all.
as_one_fit <- function(fits) {
  pooled <- function(field) do.call(c, unname(lapply(fits, `[[`, field)))
  assays <- pooled("assays")
  assays <- assays[!duplicated(paste(names(assays), assays))]
  if (anyDuplicated(names(assays) %or% character(length(assays)))) {
    refuse("The models were fitted on different assays of one experiment; validate each alone.")
  }
  responses <- unique(lapply(fits, response_of))
  structure(
    list(
      views = pooled("views"), left_out = setdiff(pooled("left_out"), pooled("views")),
      assays = assays, id = pooled("id")[1], levels = class_levels(fits[[1]]),
      outcomes = pooled("outcomes"), response = if (length(responses) == 1) responses[[1]]
    ),
    class = if (any(vapply(fits, inherits, NA, "sstack_panel"))) "sstack_panel"
  )
}

# Fits of release 0.2.0 hold only the whole formula.
response_of <- function(fit) fit[["response"]] %or% fit[["formula"]][[2]]

# The outcome that `fit` was fitted on, as a formula for new data.
remembered_outcome <- function(fit, X, enclosure) {
  response <- response_of(fit)
  if (is.null(response)) {
    return(NULL)
  }
  # Any other variable from outside the new data would be the training samples'.
  is_constant <- function(name) is.atomic(value <- get0(name, enclosure)) && length(value) == 1
  outside <- setdiff(variables_of(response), c(column_names(X), view_names(X)))
  if (length(outside <- Filter(Negate(is_constant), outside))) {
    refuse(
      "The model's outcome is ", deparse1(response), ", and the new data have no column ",
      some(outside), ". Add it, or give the outcome as y."
    )
  }
  stats::as.formula(call("~", response, quote(.)), enclosure)
}
