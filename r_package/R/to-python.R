# R's tables, outcomes and settings as Python's, with their ids, names and gaps.

# A named list is views, an unnamed one is databases, and anything else is one table.
as_features <- function(X, id = NULL, where = "X") {
  X <- as_views(X)
  if (!is_list_of_tables(X)) {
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
  x <- as_views(x)
  if (inherits(x, "sstack_views")) x <- if (length(x) == 1) x[[1]] else as.data.frame(x)
  if (inherits(x, "Matrix")) x <- as.matrix(x)
  ids <- if (NROW(x)) row_ids(x) else character()
  if (is.matrix(x) && holds_numbers(x) && !any(id %in% colnames(x))) {
    numbers <- as_numbers(plain_column(x))
    return(bridge()$table(numbers, list(), list(), as_names(colnames(x)), as_ids(ids)))
  }
  columns <- columns_of(x, where)
  if (any(id %in% names(columns))) {
    ids <- columns[[id]]
    columns[[id]] <- NULL
  } else if (!is.null(id) && is.null(ids) && is.data.frame(x)) {
    refuse(where, " has neither row names nor the column '", id, "' that id names.")
  }
  others <- which(!is_bare_number(columns))
  if (!is.na(at <- others[match(FALSE, is_readable(columns[others]))])) {
    refuse(
      "Column '", names(columns)[at], "' of ", where, " has class ", class(columns[[at]])[1],
      ". Convert it to one column of numbers, text or a factor, or drop it."
    )
  }
  columns[others] <- lapply(columns[others], plain_column)
  texts <- others[!vapply(columns[others], holds_numbers, NA)]
  # reticulate takes far longer over many columns than over one matrix.
  numbers <- as.double(unlist(replace(columns, texts, NULL), use.names = FALSE))
  dim(numbers) <- c(NROW(x), length(columns) - length(texts))
  if (anyNA(numbers)) numbers[is.na(numbers)] <- NaN # As as_numbers(), without its copy.
  bridge()$table(
    numbers, unname(lapply(columns[texts], as_text_column)), as.list(texts - 1L),
    as_names(names(columns)), as_ids(ids)
  )
}

# Most columns of a wide table are such, and only R's primitives are quick enough to look at each.
is_bare_number <- function(columns) {
  has_attributes <- lengths(lapply(columns, attributes), FALSE) > 0
  vapply(columns, is.numeric, NA, USE.NAMES = FALSE) & !has_attributes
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

is_readable <- function(columns) {
  can_read <- function(x) NCOL(x) == 1 && (holds_numbers(x) || holds_text(x))
  readable <- is_bare_number(columns)
  replace(readable, !readable, vapply(columns[!readable], can_read, NA))
}

# The values that a column stands for, where its class stores others.
plain_column <- function(x) {
  if (!is.object(x)) {
    x
  } else if (inherits(x, "integer64")) {
    replace(unclass(x), TRUE, integer64_values(x))
  } else if (inherits(x, "haven_labelled")) {
    values <- as.vector(unclass(x))
    range <- attr(x, "na_range") %or% c(NA, NA)
    is_gap <- values %in% attr(x, "na_values") | (values >= range[1] & values <= range[2])
    replace(values, which(is_gap), NA)
  } else {
    x
  }
}

# A table from readRDS() may hold these where bit64 is not installed.
integer64_values <- function(x) {
  bytes <- writeBin(as.vector(unclass(x)), raw(), endian = "little")
  words <- matrix(readBin(bytes, "integer", length(bytes), 2, signed = FALSE, endian = "little"), 4)
  high <- words[4, ] - 2^16 * (words[4, ] >= 2^15)
  values <- high * 2^48 + colSums(words[1:3, , drop = FALSE] * 2^c(0, 16, 32))
  replace(values, values == -2^63, NA)
}

holds_numbers <- function(x) is.numeric(x) || is.logical(x)

holds_text <- function(x) is.character(x) || is.factor(x)

as_numbers <- function(x) {
  if (!is.double(x)) storage.mode(x) <- "double"
  # R's NA is a signalling NaN, which NumPy warns about and does not always skip.
  if (anyNA(x)) x[is.na(x)] <- NaN
  unclass(x)
}

as_names <- function(labels) if (!is.null(labels)) as.list(enc2utf8(labels))

as_ids <- function(ids) {
  if (is.null(ids)) {
    return(NULL)
  }
  if (inherits(ids, "integer64") && any(abs(plain_column(ids)) >= 2^53, na.rm = TRUE)) {
    need_package("bit64", "for ids of more than 15 digits")
  } else {
    ids <- plain_column(ids)
  }
  # as.character() would write the id 100000 as "1e+05".
  if (is.double(ids) && !is.object(ids)) as.array(ids) else as_text_column(as.character(ids))
}

as_text_column <- function(x) {
  levels <- if (is.factor(x)) levels(x) else unique(x)
  levels <- levels[!is.na(levels)]
  codes <- match(as.character(x), levels, nomatch = 0L) - 1L
  bridge()$text_column(as.array(codes), as_names(levels), is.factor(x), is.ordered(x))
}

as_settings <- function(settings) {
  if (length(settings) && (is.null(names(settings)) || !all(nzchar(names(settings))))) {
    refuse("Further arguments must be named.")
  }
  # Python would count positions from 0.
  if (!all(vapply(settings[["views"]], is.character, NA))) {
    refuse("views must give each view's columns by name.")
  }
  if (is.list(settings[["cv"]])) {
    refuse("cv must be a number of folds; keep samples together with groups.")
  }
  if (!is.null(names(settings[["transform"]]))) settings$transform <- as.list(settings$transform)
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
  # Fits of release 0.1.0 hold a pickle.
  call_python(bridge()$restore, list(fit[["bytes"]] %or% fit$pickled, is.null(fit[["bytes"]])))
}
