# Python's results as ordinary R objects. None holds a pointer, so all survive saveRDS().

from_python <- function(value) {
  if (!is.list(value)) {
    return(if (length(dim(value)) == 1) as.vector(value) else value)
  }
  if (is.null(names(value))) {
    return(lapply(value, from_python))
  }
  switch(value$kind,
    list = lapply(value$items, from_python),
    table = rebuild_table(value),
    text = rebuild_text(value),
    factor = factor(rebuild_text(value), as.character(value$levels), ordered = value$is_ordered),
    fit = new_result(
      value[names(value) != "kind"], c(if (!is.null(value$equation)) "sstack_panel", "sstack_fit")
    ),
    stack = new_result(lapply(value$items, from_python), c("sstack_stack", "list")),
    model = value$model
  )
}

rebuild_table <- function(value) {
  columns <- lapply(value$columns, function(column) {
    column <- from_python(column)
    if (is.double(column) && anyNA(column)) replace(column, is.nan(column), NA) else column
  })
  names(columns) <- as.character(value$names)
  new_table(columns, if (!is.null(value$ids)) as.character(value$ids), value$n_rows)
}

# data.frame() would change names, and takes long over many columns.
new_table <- function(columns, ids, n_rows = length(ids)) {
  if (!length(columns)) columns <- stats::setNames(list(), character())
  structure(columns, row.names = ids %or% .set_row_names(n_rows), class = "data.frame")
}

rebuild_text <- function(value) c(NA, as.character(value$levels))[as.vector(value$codes) + 2]

named_column <- function(table) stats::setNames(table[[1]], rownames(table))

# readRDS() loads the namespaces that an object refers to, so its methods work without library().
new_result <- function(fields, class) structure(fields, namespace = topenv(), class = class)

# A report prints as the text that Python wrote for it.
new_report <- function(fields, class) {
  if ("notes" %in% names(fields)) fields$notes <- as.character(fields$notes)
  report <- new_result(fields[names(fields) != "text"], c(class, "sstack_report"))
  structure(report, text = fields$text)
}

#' @export
print.sstack_report <- function(x, ...) {
  writeLines(attr(x, "text"))
  invisible(x)
}

# Base R has %||% only from 4.4.
`%or%` <- function(x, otherwise) if (is.null(x)) otherwise else x
