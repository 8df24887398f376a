# Formulas and names of columns, resolved into features, an outcome and other vectors.

# Returns the data as `X`, and `y` or NULL, from the many ways in which R lets them be given.
data_and_outcome <- function(X, y, data, formula, assay) {
  given <- Filter(Negate(is.null), list(X = if (!missing(X)) X, y = if (!missing(y)) y))
  if (inherits(given$y, "Surv")) check_event_name(given$y, substitute(y, parent.frame()))
  if (!is.null(formula) && !inherits(formula, "formula")) {
    refuse("formula must be a formula, such as y ~ .; got ", class(formula)[1], ".")
  }
  is_formula <- vapply(given, inherits, NA, "formula")
  formulas <- c(given[is_formula], formula)
  if (length(formulas) > 1) refuse("Give one formula.")
  if (length(formulas)) {
    tables <- c(given[!is_formula], if (!is.null(data)) list(data))
    if (length(tables) != 1) refuse("Give the data once, after the formula or as data.")
    given <- list(X = tables[[1]], y = formulas[[1]])
  } else if (!is.null(data)) {
    if (!is.null(given$X)) refuse("data goes with a formula; without one, give the data as X.")
    given$X <- data
  }
  if (is.null(given$X)) refuse("The data are missing; give them as X, or after a formula.")
  list(X = with_assay(given$X, assay), y = given$y)
}

# Returns `X`, the outcome and each of `vectors` ready for Python, and what a fit must remember.
# For a `fit` that is already made, `for_fit` picks the features in place of the formula.
read_study <- function(given, id, vectors = list(), fit = NULL, for_fit = NULL) {
  y <- given$y %or% refuse("y is missing; give the outcome, the name of its column, or a formula.")
  given <- if (is.null(fit)) training_views(given$X) else views_for_fit(given$X, fit)
  formula <- if (inherits(y, "formula")) y
  if (!is.null(formula) && length(formula) < 3) refuse("The formula needs an outcome left of ~.")

  response <- if (names_a_column(y)) as.name(y) else formula[[2]]
  whole <- given
  # A screen of drugs may be one of the experiments.
  screen <- if (is.name(response) && is_list_of_tables(given)) {
    intersect(as.character(response), setdiff(names(given), column_names(given)))
  }
  if (length(screen)) {
    y <- given[[screen]]
    given <- given[names(given) != screen]
  }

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
  left_out <- if (is_list_of_tables(given)) setdiff(names(whole), names(X))
  others <- found[names(found) != "y"]
  if (!is.null(others$by)) others$by <- with_text_for_logicals(others$by)
  others <- Map(as_table, others, list(id), names(others))
  # Python takes the name of a column, but not that of a table's only one.
  if (length(used$by)) others$by <- bridge()$only_column(others$by)
  c(vectors[for_python], others, list(
    X = as_features(X, id), outcome = as_outcome(found$y, id),
    # Its environment would take all the data there into a saved fit.
    formula = if (!is.null(formula)) as.call(as.list(formula)),
    response = response, assays = assays_to_keep(whole, setdiff(left_out, screen)),
    left_out = left_out, taxa = taxa_of(given)
  ))
}

# An experiment that no sample has is nothing to learn from.
training_views <- function(X) {
  X <- without_backticks(as_views(X))
  if (inherits(X, "sstack_views")) X[vapply(X, NROW, 1L) > 0] else X
}

# The formulas of workflows and caret put names such as rna::TP53 in backticks.
without_backticks <- function(X) {
  if (length(dim(X)) == 2 && any(is_quoted <- startsWith(as.character(colnames(X)), "`"))) {
    colnames(X)[is_quoted] <- gsub("`", "", colnames(X)[is_quoted], fixed = TRUE)
  }
  X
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
    argument == "adjust" && all(x %in% c(view_names(X), SAMPLE_VIEW))
  } else {
    !any(x %in% names(attr(X, "sample_data")))
  }
}

is_list_of_tables <- function(X) is.list(X) && !is.data.frame(X)

view_names <- function(X) {
  if (is_list_of_tables(X)) names(X) else sub("::.*", "", grep("::", colnames(X), value = TRUE))
}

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
    new_table(lapply(table[columns], plain_column), as_id_text(ids))
  }))
  if (length(disputed <- setdiff(columns, names(merged)))) {
    refuse("Several tables hold ", some(disputed), ", and they disagree on some sample.")
  }
  merged
}

# as.character() would write the id 100000 as "1e+05".
as_id_text <- function(ids) {
  if (is.numeric(ids)) sprintf("%.15g", plain_column(ids)) else as.character(ids)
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
