# Which assay of a container is read, at the fit and for new data.

# Returns the assay's name, or its position if it has none, and whether it was merely the first.
assay_of <- function(x, assay) {
  labels <- SummarizedExperiment::assayNames(x)
  if (is.character(assay) && !assay %in% labels) {
    refuse("assay must be one of ", some(labels, 20), "; got '", assay, "'.")
  }
  taken <- unname(assay %or% 1)
  if (is.numeric(taken) && isTRUE(nzchar(labels[taken], keepNA = TRUE))) taken <- labels[taken]
  structure(taken, is_default = is.null(assay))
}

# A function's own argument `assay`, which must not be ignored.
with_assay <- function(X, assay) {
  if (is.null(assay)) {
    return(X)
  }
  if (inherits(X, "sstack_views")) refuse("These are views already; give assay to as_views().")
  X <- as_views(X, assay = assay)
  assays <- Filter(Negate(is.null), attr(X, "assays"))
  if (!length(assays)) refuse("assay is for a SummarizedExperiment, and the data hold none.")
  require_names(names(assay), names(assays), "assay", "experiment with assays")
  X
}

# Reads new data from the assays that a model was fitted on, unless others were chosen.
views_for_fit <- function(X, fit) {
  wanted <- fit[["assays"]]
  if (!length(wanted)) {
    return(as_views(X))
  }
  by_view <- if (is.null(names(wanted)) || inherits(X, "SummarizedExperiment")) wanted[[1]]
  X <- tryCatch(as_views(X, assay = by_view %or% wanted), sstack_error = function(error) {
    if (!startsWith(conditionMessage(error), "assay must be")) stop(error)
    refuse(
      "The model was fitted on the assay ", some(unique(wanted)), ", and the new data's ",
      conditionMessage(error), " If it has another name there, choose it with as_views(x, assay =)."
    )
  })
  taken <- attr(X, "assays")
  for (at in seq_along(taken)) {
    own <- by_view %or% wanted[[match(names(taken)[at], names(wanted))]]
    if (isTRUE(attr(taken[[at]], "is_default")) && !is.null(own) && own != taken[[at]]) {
      refuse(
        "The model was fitted on the assay '", own, "', but as_views() took the new data's ",
        "first, '", taken[[at]], "'. Give it assay = ", deparse(own), "."
      )
    }
  }
  X
}

# What a fit keeps of the assays of its views, but for those that it left out.
assays_to_keep <- function(views, left_out) {
  assays <- lapply(Filter(Negate(is.null), attr(views, "assays")), as.vector)
  assays[left_out] <- NULL
  # The first of several without names needs no remembering.
  assays <- Filter(function(one) !identical(one, 1), assays)
  if (length(assays)) assays
}
