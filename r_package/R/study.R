# Formulas and names of columns, resolved into features, an outcome and other vectors.

# Returns `X`, the outcome and each of `vectors` ready for Python, and the views left out.
# For a `fit` that is already made, `for_fit` picks the features in place of the formula.
read_study <- function(X, y, data, id, vectors = list(), fit = NULL, for_fit = NULL) {
  if (inherits(X, "formula")) {
    if (is.null(data) && missing(y)) refuse("Give the data after the formula.")
    if (is.null(data)) data <- y
    y <- X
    X <- data
  } else if (!is.null(data)) {
    refuse("data goes with a formula; without one, give the data as X.")
  } else if (missing(y)) {
    refuse("y is missing; give the outcome, the name of its column, or a formula.")
  }
  given <- views_for_fit(X, fit)
  formula <- if (inherits(y, "formula")) y
  if (!is.null(formula) && length(formula) < 3) refuse("The formula needs an outcome left of ~.")

  vectors <- Filter(Negate(is.null), c(list(y = y), vectors))
  is_selected <- !is.null(formula) || !is.null(for_fit)
  for_python <- mapply(python_finds, vectors, names(vectors), list(given), is_selected)
  found <- Map(
    find_vector, vectors[!for_python], names(vectors)[!for_python], list(given), list(id)
  )
  used <- lapply(found, attr, "columns")

  X <- if (!is.null(for_fit)) {
    for_fit(given)
  } else if (is.null(formula)) {
    drop_columns(given, unlist(used))
  } else {
    select_features(given, formula[[3]], used, id)
  }
  left_out <- if (is_list_of_tables(given)) setdiff(names(given), names(X))
  others <- found[names(found) != "y"]
  if (!is.null(others$by)) others$by <- with_text_for_logicals(others$by)
  c(vectors[for_python], Map(as_table, others, list(id), names(others)), list(
    X = as_features(X, id), outcome = as_outcome(found$y, id),
    # Its environment would take all the data there into a saved fit.
    formula = if (!is.null(formula)) as.call(as.list(formula)),
    assays = assays_to_keep(given, left_out), left_out = left_out
  ))
}

names_a_column <- function(x) is.character(x) && length(x) == 1 && is.null(names(x))

names_columns <- function(x, argument) {
  names_a_column(x) || (argument == "adjust" && is.character(x) && is.null(names(x)))
}

# Python finds these among the features by itself, and a model then remembers its column of groups.
# Where features are selected, the column may no longer be among them.
python_finds <- function(x, argument, X, is_selected) {
  if (!argument %in% c("groups", "by", "adjust") || !names_columns(x, argument)) {
    return(FALSE)
  }
  if (is_selected) {
    argument == "adjust" && is_list_of_tables(X) && all(x %in% names(X))
  } else {
    !any(x %in% names(attr(X, "sample_data")))
  }
}

is_list_of_tables <- function(X) is.list(X) && !is.data.frame(X)

tables_of <- function(X) if (is_list_of_tables(X)) X else list(X)

column_names <- function(X) {
  union(names(attr(X, "sample_data")), unlist(lapply(tables_of(X), colnames), use.names = FALSE))
}

# Returns the values that `x` gives or names, with the attribute `columns` for those that it names.
find_vector <- function(x, argument, X, id) {
  if (inherits(x, "formula")) {
    return(evaluate_outcome(X, x[[2]], environment(x), id))
  }
  if (names_columns(x, argument)) {
    return(take_columns(X, x, argument, id))
  }
  in_container_order(as_views(x), X, id)
}

take_columns <- function(X, columns, argument, id) {
  require_names(columns, column_names(X), argument, "column of the data")
  holders <- Filter(function(table) all(columns %in% colnames(table)), tables_of(X))
  if (all(columns %in% names(attr(X, "sample_data")))) holders <- list(attr(X, "sample_data"))
  if (!length(holders)) refuse(argument, " needs ", some(columns), " to stand in one table.")
  held <- lapply(holders, function(holder) {
    taken <- holder[, intersect(c(id, columns), colnames(holder)), drop = FALSE]
    new_table(columns_of(taken, "X"), row_ids(holder), nrow(holder))
  })
  structure(if (length(held) == 1) held[[1]] else merge_held(held, columns, id), columns = columns)
}

# Databases each hold the outcome of their own samples, and views may repeat the patient.
merge_held <- function(tables, columns, id) {
  merged <- merge_sample_data(lapply(stats::setNames(tables, seq_along(tables)), function(table) {
    ids <- if (any(id %in% names(table))) plain_column(table[[id]]) else row_ids(table)
    if (is.null(ids) || anyNA(ids) || anyDuplicated(ids)) {
      refuse("Several tables hold ", some(columns), ", so each needs an id for every sample, once.")
    }
    ids <- if (is.numeric(ids)) sprintf("%.15g", ids) else as.character(ids)
    new_table(lapply(table[columns], plain_column), ids)
  }))
  if (length(disputed <- setdiff(columns, names(merged)))) {
    refuse("Several tables hold ", some(disputed), ", and they disagree on some sample.")
  }
  merged
}

# As in `miniACC$vital_status`, which has lost its ids.
in_container_order <- function(x, X, id) {
  samples <- attr(X, "samples")
  if (!is.null(row_ids(x)) || any(id %in% colnames(x)) || NROW(x) != length(samples)) {
    return(x)
  }
  new_table(if (inherits(x, "Surv")) list(value = x) else columns_of(x, "y"), samples)
}

drop_columns <- function(X, columns) {
  keep_columns(X, function(labels, view) !labels %in% columns)
}

# `keep` takes a table's column names and its view's name. A view with none left goes.
keep_columns <- function(X, keep) {
  narrow <- function(table, view = "") {
    if (length(dim(table)) != 2) {
      return(table)
    }
    kept <- keep(colnames(table, do.NULL = FALSE), view)
    if (all(kept)) table else if (any(kept)) table[, kept, drop = FALSE]
  }
  if (!is_list_of_tables(X)) {
    return(narrow(X) %or% refuse("No column is left as a feature."))
  }
  narrowed <- Map(narrow, X, names(X) %or% character(length(X)))
  is_emptied <- vapply(narrowed, is.null, NA) & !vapply(X, is.null, NA)
  X[!is_emptied] <- narrowed[!is_emptied]
  X[!is_emptied]
}

# Takes from new data what `fit` was fitted on. A misspelt view of a plain list stays an error.
new_samples <- function(X, fit, model) {
  X <- views_for_fit(X, fit)
  features <- call_python(bridge()$features, list(model))
  if (inherits(X, "sstack_views")) {
    columns <- intersect(unlist(features[[SAMPLE_VIEW]]), names(attr(X, "sample_data")))
    X <- with_sample_view(X, columns)
    if (any(names(X) %in% fit$views)) X <- X[names(X) %in% fit$views]
  }
  if (is_list_of_tables(X) && !is.null(names(X))) X <- X[!names(X) %in% fit$left_out]
  # Such as the dates beside the features, or a Surv.
  without_unreadable <- function(table) {
    if (!is.data.frame(table)) {
      return(table)
    }
    table[, names(table) %in% c(unlist(features), fit$id) | is_readable(table), drop = FALSE]
  }
  if (!is_list_of_tables(X)) {
    return(without_unreadable(X))
  }
  replace(X, TRUE, lapply(X, without_unreadable))
}
