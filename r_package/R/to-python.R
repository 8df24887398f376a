# R's tables, outcomes and settings as Python's, with their ids, names and gaps.

# A named list is views, an unnamed one is databases, and anything else is one table.
as_features <- function(X, id = NULL, where = "X") {
  if (!is.list(X) || is.data.frame(X)) {
    return(as_table(X, id, where))
  }
  views <- names(X)
  if (!length(X) || !all(nzchar(views)) || anyDuplicated(views)) {
    refuse(where, " must list at least one table, and give each a name of its own or name none.")
  }
  places <- if (is.null(views)) sprintf("[[%d]]", seq_along(X)) else paste0("$", views)
  Map(as_table, X, list(id), paste0(where, places))
}

as_table <- function(x, id, where) {
  if (is.null(x)) refuse(where, " is NULL; give a data frame, a matrix or a vector.")
  if (inherits(x, "Matrix")) x <- as.matrix(x)
  ids <- row_ids(x)
  if (is.matrix(x) && holds_numbers(x) && !any(id %in% colnames(x))) {
    return(bridge()$table(as_numbers(x), list(), list(), as_names(colnames(x)), as_ids(ids)))
  }
  columns <- columns_of(x, where)
  if (any(id %in% names(columns))) {
    ids <- columns[[id]]
    columns[[id]] <- NULL
  } else if (!is.null(id) && is.null(ids) && is.data.frame(x)) {
    refuse(where, " has neither row names nor the column '", id, "' that id names.")
  }
  is_number <- vapply(columns, holds_numbers, NA, USE.NAMES = FALSE)
  is_usable <- lengths(columns) == NROW(x)
  is_usable[!is_number] <- is_usable[!is_number] & vapply(columns[!is_number], holds_text, NA)
  if (!all(is_usable)) {
    at <- which(!is_usable)[1]
    refuse(
      "Column '", names(columns)[at], "' of ", where, " has class ", class(columns[[at]])[1],
      ". Convert it to one column of numbers, text or a factor, or drop it."
    )
  }
  # reticulate takes far longer over many columns than over one matrix.
  numbers <- vapply(columns[is_number], as.double, numeric(NROW(x)), USE.NAMES = FALSE)
  dim(numbers) <- c(NROW(x), sum(is_number))
  bridge()$table(
    as_numbers(numbers), unname(lapply(columns[!is_number], as_text_column)),
    as.list(which(!is_number) - 1L), as_names(names(columns)), as_ids(ids)
  )
}

row_ids <- function(x) {
  if (is.data.frame(x)) {
    if (.row_names_info(x) > 0) rownames(x)
  } else if (is.matrix(x)) {
    rownames(x)
  } else {
    names(x)
  }
}

columns_of <- function(x, where) {
  if (is.data.frame(x)) {
    as.list(x)
  } else if (is.matrix(x)) {
    stats::setNames(lapply(seq_len(ncol(x)), function(at) x[, at]), colnames(x))
  } else if (is.atomic(x) && length(dim(x)) < 2) {
    list(value = x)
  } else {
    refuse(where, " must be a data frame, a matrix or a vector; got ", class(x)[1], ".")
  }
}

holds_numbers <- function(x) is.numeric(x) || is.logical(x)

holds_text <- function(x) is.character(x) || is.factor(x)

as_numbers <- function(x) {
  storage.mode(x) <- "double"
  # R's NA is a signalling NaN, which NumPy warns about and does not always skip.
  if (anyNA(x)) x[is.na(x)] <- NaN
  unclass(x)
}

as_names <- function(labels) if (!is.null(labels)) as.list(enc2utf8(labels))

as_ids <- function(ids) {
  if (is.null(ids)) {
    return(NULL)
  }
  # as.character() would write the id 100000 as "1e+05".
  if (is.double(ids) && !is.object(ids)) as.array(ids) else as_text_column(as.character(ids))
}

as_text_column <- function(x) {
  levels <- if (is.factor(x)) levels(x) else unique(x)
  levels <- levels[!is.na(levels)]
  codes <- match(as.character(x), levels, nomatch = 0L) - 1L
  bridge()$text_column(as.array(codes), as_names(levels), is.factor(x))
}

# Returns the outcome as a table, and its classes in R's order: NULL if it is numeric.
as_outcome <- function(y, id, where = "y") {
  columns <- columns_of(y, where)
  columns[id] <- NULL
  values <- if (length(columns) == 1) columns[[1]]
  if (is.logical(values)) y <- with_text_for_logicals(y)
  classes <- if (is.logical(values) || holds_text(values)) levels(as.factor(values))
  list(table = as_table(y, id, where), classes = classes)
}

with_text_for_logicals <- function(y) {
  if (is.data.frame(y)) {
    y[] <- lapply(y, function(column) if (is.logical(column)) as.character(column) else column)
  } else {
    y[] <- as.character(y)
  }
  y
}

names_a_column <- function(groups) is.character(groups) && length(groups) == 1

as_groups <- function(groups, id) {
  if (is.null(groups) || names_a_column(groups)) groups else as_table(groups, id, "groups")
}

as_settings <- function(settings) {
  if (length(settings) && (is.null(names(settings)) || !all(nzchar(names(settings))))) {
    refuse("Further arguments must be named.")
  }
  # Python would count positions from 0.
  if (!all(vapply(settings[["views"]], is.character, NA))) {
    refuse("views must give each view's columns by name.")
  }
  if (length(settings)) lapply(settings, as_setting) else reticulate::dict()
}

as_setting <- function(value) {
  if (is.factor(value)) value <- as.character(value)
  if (is.list(value)) {
    lapply(value, as_setting)
  } else if (is.null(value) || !is.atomic(value)) {
    value
  } else if (length(value) != 1) {
    lapply(unname(value), as_setting)
  } else if (is.na(value)) {
    NULL
  } else if (is_whole(value)) {
    as.integer(value)
  } else {
    as.vector(value)
  }
}

is_whole <- function(x) {
  is.numeric(x) && length(x) == 1 && isTRUE(x == round(x) && abs(x) <= .Machine$integer.max)
}

# Drawing it from R's stream is what lets set.seed() repeat a fit.
as_seed <- function(seed) {
  if (is.null(seed)) {
    return(sample.int(.Machine$integer.max, 1))
  }
  if (!is_whole(seed) || seed < 0) {
    refuse("seed must be NULL or a whole number from 0 to 2147483647; got ", deparse1(seed), ".")
  }
  as.integer(seed)
}

as_label <- function(label) if (is.logical(label)) as.character(label) else label

as_model <- function(fit, where) {
  if (!inherits(fit, "sstack_fit")) {
    refuse(where, " must be a model fitted by sstackpy; got ", class(fit)[1], ".")
  }
  bridge()$restore(fit$pickled)
}
