# The two sides of a formula: the outcome, and the choice of features.

evaluate_outcome <- function(X, expression, enclosure, id) {
  scope <- new.env(parent = enclosure)
  if ("Surv" %in% all.names(expression) && !exists("Surv", enclosure, mode = "function")) {
    need_package("survival", "for Surv()")
    scope$Surv <- survival::Surv
  }
  is_outside <- function(name) !is.function(get0(name, enclosure, ifnotfound = identity))
  variables <- variables_of(expression)
  columns <- variables[variables %in% column_names(X) | !vapply(variables, is_outside, NA)]
  held <- if (length(columns)) take_columns(X, columns, "The formula", id)
  evaluate <- function(part) eval(part, lapply(held, plain_column), scope)
  with_labels <- function(part) if (is.name(part)) eval(part, held, scope) else evaluate(part)
  parts <- surv_arguments(expression)
  values <- if (is.null(parts)) evaluate(expression) else surv_table(lapply(parts, with_labels))
  if (is.null(held)) {
    return(in_container_order(values, X, id))
  }
  if (NROW(values) != nrow(held)) {
    refuse(deparse1(expression), " gives ", NROW(values), " values for ", nrow(held), " samples.")
  }
  held[setdiff(columns, id)] <- NULL
  if (!is.null(parts)) {
    held[names(parts)] <- values
  } else if (NCOL(values) > 1 && !inherits(values, "Surv")) {
    held[outcome_names(values)] <- columns_of(values, "y")
  } else {
    held[[deparse1(expression)]] <- values
  }
  held
}

outcome_names <- function(values) {
  labels <- colnames(values)
  if (is.null(labels) || !all(nzchar(labels)) || anyDuplicated(labels)) {
    refuse("Give each outcome a name of its own, as in cbind(a = log(a), b).")
  }
  labels
}

# As all.vars(), but `days` in `study$days` is no variable.
variables_of <- function(expression) {
  if (!is.call(expression)) {
    return(all.vars(expression))
  }
  parts <- as.list(expression)[if (is_call_to(expression, c("$", "@"))) 2 else -1]
  as.character(unique(unlist(lapply(parts, variables_of))))
}

is_call_to <- function(x, names) is.call(x) && deparse(x[[1]])[1] %in% names

select_features <- function(X, right_side, used, id) {
  terms <- formula_terms(right_side)
  named <- setdiff(terms$added, ".")
  views <- if (is_list_of_tables(X)) names(X) else unique(sub("::.*", "", colnames(X)))
  require_names(c(named, terms$removed), c(views, column_names(X)), "The formula", "view or column")
  if (length(leaks <- intersect(named, used$y))) {
    refuse("The formula has ", some(leaks), " on both sides; the outcome cannot be a feature.")
  }
  unwanted <- c(terms$removed, setdiff(unlist(used), named))
  from_samples <- setdiff(intersect(named, names(attr(X, "sample_data"))), views)
  keep <- function(labels, view) {
    if (!is_list_of_tables(X)) view <- sub("::.*", "", labels)
    is_wanted <- "." %in% terms$added | view %in% named | labels %in% setdiff(named, from_samples)
    is_wanted <- is_wanted & !view %in% terms$removed & !labels %in% unwanted
    is_wanted | (any(is_wanted) & labels %in% id)
  }
  with_sample_view(keep_columns(X, keep), from_samples)
}

# terms() would need the data to expand `.`, and overflows R's stack on omics tables.
formula_terms <- function(expression) {
  steps <- list()
  while (is_call_to(expression, c("+", "-")) && length(expression) == 3) {
    steps[[length(steps) + 1]] <- list(adds = is_call_to(expression, "+"), term = expression[[3]])
    expression <- expression[[2]]
  }
  terms <- if (is_call_to(expression, "(")) {
    formula_terms(expression[[2]])
  } else if (is.name(expression)) {
    list(added = as.character(expression))
  } else if (is.numeric(expression)) {
    list() # The intercept.
  } else {
    refuse(
      "Right of ~ stand only views and columns, joined by + and -; got ", deparse1(expression),
      ". The models find interactions by themselves. Make anything else a column first."
    )
  }
  for (step in rev(steps)) {
    term <- formula_terms(step$term)
    terms <- if (step$adds) {
      list(
        added = union(terms$added, term$added),
        removed = union(setdiff(terms$removed, term$added), term$removed)
      )
    } else {
      list(added = setdiff(terms$added, term$added), removed = union(terms$removed, term$added))
    }
  }
  terms
}
