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
    factor = factor(rebuild_text(value)),
    fit = structure(value[names(value) != "kind"], class = "sstack_fit")
  )
}

rebuild_table <- function(value) {
  structure(
    lapply(value$columns, from_python),
    names = as.character(value$names),
    row.names = if (is.null(value$ids)) .set_row_names(value$n_rows) else as.character(value$ids),
    class = "data.frame"
  )
}

rebuild_text <- function(value) c(NA, as.character(value$levels))[as.vector(value$codes) + 2]

named_column <- function(table) stats::setNames(table[[1]], rownames(table))

# A report prints as the text that Python wrote for it.
new_report <- function(fields, class) {
  text <- in_r_words(fields$text)
  fields$text <- NULL
  structure(fields, text = text, class = c(class, "sstack_report"))
}

print.sstack_report <- function(x, ...) {
  writeLines(attr(x, "text"))
  invisible(x)
}
