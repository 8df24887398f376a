# What the result of as_views() can do.

#' @export
`[.sstack_views` <- function(x, i) {
  at <- stats::setNames(seq_along(x), names(x))[i]
  new_views(unclass(x)[i], attr(x, "sample_data"), attr(x, "samples"), attr(x, "assays")[at])
}

#' @export
print.sstack_views <- function(x, ...) {
  cat(length(x), " view(s) of ", length(sample_ids(x)), " samples\n", sep = "")
  print(cbind(samples = vapply(x, NROW, 1L), features = vapply(x, NCOL, 1L)))
  if (length(columns <- names(attr(x, "sample_data")))) {
    writeLines(strwrap(paste("Sample data:", some(columns, 10))))
  }
  invisible(x)
}

#' @rdname as_views
#' @param row.names,optional Not used.
#' @param columns Columns of the sample data to put first under their own names, such as the
#'   outcome.
#' @export
as.data.frame.sstack_views <- function(x, row.names = NULL, optional = FALSE, columns = NULL, ...) {
  sample_data <- attr(x, "sample_data")
  require_names(columns, names(sample_data), "columns", "column of the sample data")
  ids <- sample_ids(x)
  tables <- c(list(sample_data[columns]), with_view_prefixes(x))
  aligned <- lapply(unname(tables), function(table) {
    # Indexing by name would match a part of an id.
    columns_of(table[match(ids, rownames(table)), , drop = FALSE], "x") |> lapply(unname)
  })
  new_table(do.call(c, aligned), ids)
}

with_view_prefixes <- function(views) {
  Map(views, names(views), f = function(view, name) {
    if (NROW(view) && is.null(row_ids(view))) {
      refuse("View '", name, "' has no sample ids; give it row names.")
    }
    colnames(view) <- paste0(name, "::", colnames(view, do.NULL = FALSE, prefix = ""))
    view
  })
}

# The samples that have a view, in the container's order.
sample_ids <- function(views) {
  found <- unique(unlist(lapply(views, row_ids), use.names = FALSE))
  union(intersect(attr(views, "samples"), found), found)
}
