# Bioconductor's containers as views: tables with a row for each sample.

# The view that named columns of the sample data form.
SAMPLE_VIEW <- "sample_data"

#' Views from Bioconductor's containers
#'
#' Every function applies `as_views()` to its data, so call it yourself only to choose an assay or
#' a rule for replicates, or to look at the result. Write a method to teach them a new class.
#'
#' | `x` | Views | Sample ids |
#' |---|---|---|
#' | `MultiAssayExperiment` | one for each experiment | the patients of its `sampleMap` |
#' | `SummarizedExperiment`, or a subclass | one, named after the assay | its column names |
#' | `ExpressionSet` | `exprs` | its column names |
#' | `phyloseq`, `otu_table` | `taxa`, from either orientation | its sample names |
#' | a list of these and of tables | those of its items | their own |
#'
#' A `DataFrame` becomes a data frame. Data frames, matrices and lists of them, whose rows must be
#' the samples, stay as they are. Where the containers of a list disagree on a column of sample
#' data, each keeps its own, as in `rna.batch`.
#'
#' Taxa keep their ids as the features' names. Where there is a `tax_table`, the tables and plots of
#' findings also name each by its lowest known rank.
#'
#' @param x A container, a table or a list.
#' @param assay The name or position of the assay to take from a `SummarizedExperiment`; by default
#'   the first. For several experiments, a vector named by experiment. A model remembers it, and
#'   takes the same from new containers.
#' @param replicates What to do where an experiment has several columns for one patient. By default
#'   their mean is taken, with a warning. `"mean"` does so quietly, and `"first"` takes the column
#'   that comes first. Leave out columns that are no replicates, such as normal tissue, beforehand.
#' @param features Columns of the sample data to add as the view `sample_data`.
#' @param ... Arguments for the methods.
#' @return For containers, a named list of tables with the class `sstack_views` and the attribute
#'   `sample_data`. `as.data.frame()` joins them into one table with the columns `view::feature`,
#'   which is what parsnip and caret take.
#' @examplesIf requireNamespace("MultiAssayExperiment", quietly = TRUE)
#' data(miniACC, package = "MultiAssayExperiment")
#' views <- as_views(miniACC, features = c("years_to_birth", "gender"))
#' views
#' dim(as.data.frame(views))
#' @export
as_views <- function(x, ...) UseMethod("as_views")

#' @export
as_views.default <- function(x, ...) x

#' @export
as_views.sstack_views <- function(x, features = NULL, ...) with_sample_view(x, features)

#' @rdname as_views
#' @export
as_views.MultiAssayExperiment <- function(x, assay = NULL, replicates = NULL, features = NULL,
                                          ...) {
  if (!is.null(replicates)) replicates <- match.arg(replicates, c("mean", "first"))
  map <- as_views(MultiAssayExperiment::sampleMap(x))
  experiments <- S4Vectors::as.list(MultiAssayExperiment::experiments(x))
  experiments <- Filter(function(one) nrow(one) > 0, experiments)
  assays <- Map(names(experiments), experiments, f = function(name, experiment) {
    if (inherits(experiment, "SummarizedExperiment")) assay_of(experiment, assay_for(assay, name))
  })
  views <- Map(names(experiments), experiments, f = function(name, experiment) {
    values <- if (inherits(experiment, "SummarizedExperiment")) {
      as_views(experiment, assay = assay_for(assay, name))[[1]]
    } else {
      t(as.matrix(MultiAssayExperiment::assay(experiment)))
    }
    own <- map[map$assay == name, ]
    patients <- as.character(own$primary)[match(rownames(values), own$colname)]
    by_patient(values, patients, replicates, name)
  })
  container_views(views, MultiAssayExperiment::colData(x), features, assays)
}

#' @rdname as_views
#' @export
as_views.SummarizedExperiment <- function(x, assay = NULL, features = NULL, ...) {
  taken <- assay_of(x, assay)
  name <- if (is.character(taken)) as.vector(taken) else "assay"
  views <- stats::setNames(list(t(as.matrix(SummarizedExperiment::assay(x, c(taken))))), name)
  container_views(views, SummarizedExperiment::colData(x), features, list(taken))
}

#' @export
as_views.ExpressionSet <- function(x, features = NULL, ...) {
  container_views(list(exprs = t(Biobase::exprs(x))), Biobase::pData(x), features)
}

#' @rdname as_views
#' @export
as_views.phyloseq <- function(x, features = NULL, ...) {
  counts <- phyloseq::otu_table(x)
  taxa <- if (phyloseq::taxa_are_rows(counts)) t(counts@.Data) else counts@.Data
  samples <- if (inherits(x, "phyloseq")) phyloseq::sample_data(x, errorIfNULL = FALSE)
  samples <- if (is.null(samples)) data.frame(row.names = rownames(taxa)) else as_views(samples)
  ranks <- if (inherits(x, "phyloseq")) phyloseq::tax_table(x, errorIfNULL = FALSE)
  if (!is.null(ranks)) attr(taxa, "taxa") <- taxon_names(ranks@.Data)
  container_views(list(taxa = taxa), samples[rownames(taxa), , drop = FALSE], features)
}

#' @export
as_views.otu_table <- as_views.phyloseq

#' @export
as_views.sample_data <- function(x, ...) data.frame(x, check.names = FALSE)

#' @export
as_views.DataFrame <- function(x, ...) {
  ids <- rownames(x)
  if (anyDuplicated(ids)) refuse("A DataFrame has duplicate ids: ", some(ids[duplicated(ids)]), ".")
  # as.data.frame() would change names such as IL-6, and spread a column that is itself a table.
  new_table(lapply(S4Vectors::as.list(x), S4Vectors::decode), ids, nrow(x))
}

#' @export
as_views.SimpleList <- function(x, ...) {
  items <- S4Vectors::as.list(x)
  if (inherits(x, "ExperimentList") || any(vapply(items, is.matrix, NA))) {
    refuse(
      "These are the assays of a container, with features in rows and without the map from their ",
      "columns to the samples. Give the container itself."
    )
  }
  as_views(items, ...)
}

#' @rdname as_views
#' @export
as_views.list <- function(x, assay = NULL, features = NULL, ...) {
  labels <- if (is.null(names(x))) character(length(x)) else names(x)
  items <- Map(x, labels, f = function(item, label) {
    has_experiments <- inherits(item, "MultiAssayExperiment")
    as_views(item, assay = if (has_experiments) assay else assay_for(assay, label), ...)
  })
  is_container <- vapply(items, inherits, NA, "sstack_views")
  if (!any(is_container)) {
    return(items)
  }
  views <- Map(unname(items), labels, x, f = function(item, label, given) {
    if (!inherits(item, "sstack_views")) item <- list(item)
    keeps_names <- length(item) > 1 || inherits(given, "MultiAssayExperiment")
    if (keeps_names) item else stats::setNames(item, if (nzchar(label)) label)
  })
  owners <- ifelse(nzchar(labels), labels, paste0("X", seq_along(x)))
  sample_data <- stats::setNames(lapply(items, attr, "sample_data"), owners)[is_container]
  assays <- Map(unname(items), views, f = function(item, own) {
    attr(item, "assays") %or% vector("list", length(own))
  })
  views <- new_views(do.call(c, views), merge_sample_data(sample_data), NULL, do.call(c, assays))
  with_sample_view(views, features)
}

assay_for <- function(assay, view) {
  if (is.null(names(assay))) assay else if (view %in% names(assay)) assay[[view]]
}

# Gives each patient one row. A gap in one replicate is filled from the others.
by_patient <- function(values, patients, replicates, view) {
  first <- !duplicated(patients)
  merged <- values[first, , drop = FALSE]
  rownames(merged) <- patients[first]
  if (all(first) || identical(replicates, "first")) {
    return(merged)
  }
  example <- paste0(
    "Experiment '", view, "' has several columns for ", length(unique(patients[!first])),
    " patient(s), such as ", some(rownames(values)[patients == patients[!first][1]], 3), ". "
  )
  if (!holds_numbers(values)) {
    refuse(example, "Text has no mean; use as_views(x, replicates = \"first\").")
  }
  if (is.null(replicates)) {
    caution(
      example, "Their mean is used. If they are no replicates, as with tumour and normal tissue, ",
      "keep one kind; otherwise choose with as_views(x, replicates = \"mean\") or \"first\"."
    )
  }
  totals <- function(x) rowsum(x + 0, patients, reorder = FALSE, na.rm = TRUE)
  totals(values) / totals(!is.na(values))
}

# `samples` is the order that unnamed vectors and predictions follow.
container_views <- function(views, sample_data, features, assays = NULL) {
  sample_data <- as_views(sample_data)
  with_sample_view(new_views(views, sample_data, row_ids(sample_data), assays), features)
}

# `assays` has an item for each view, which is NULL unless it came from an assay.
new_views <- function(views, sample_data, samples = NULL, assays = NULL) {
  sample_data[] <- lapply(sample_data, plain_column)
  if (!is.null(assays)) assays <- stats::setNames(assays[seq_along(views)], names(views))
  structure(
    views,
    sample_data = sample_data, samples = samples, assays = assays,
    class = c("sstack_views", "list")
  )
}

with_sample_view <- function(views, columns) {
  if (length(columns)) {
    sample_data <- attr(views, "sample_data")
    require_names(columns, names(sample_data), "features", "column of the sample data")
    views[[SAMPLE_VIEW]] <- sample_data[union(colnames(views[[SAMPLE_VIEW]]), columns)]
  }
  views
}

merge_sample_data <- function(tables) {
  if (length(tables) == 1) {
    return(tables[[1]])
  }
  ids <- unique(unlist(lapply(tables, rownames), use.names = FALSE))
  aligned <- lapply(tables, function(table) table[match(ids, rownames(table)), , drop = FALSE])
  columns <- lapply(unique(unlist(lapply(tables, names))), function(name) {
    versions <- Filter(Negate(is.null), lapply(aligned, `[[`, name))
    merged <- Reduce(merge_columns, versions)
    if (is.null(merged)) {
      stats::setNames(versions, paste0(names(versions), ".", name))
    } else {
      stats::setNames(list(merged), name)
    }
  })
  new_table(do.call(c, columns), ids)
}

# Fills the gaps of one column from another. NULL if they disagree.
merge_columns <- function(first, second) {
  can_merge <- function(x) !is.null(x) && is.atomic(x) && is.null(dim(x))
  if (!can_merge(first) || !can_merge(second)) {
    return(NULL)
  }
  if (any(as.character(first) != as.character(second), na.rm = TRUE)) {
    return(NULL)
  }
  if (xor(is.factor(first), is.factor(second))) {
    return(merge_columns(as.character(first), as.character(second)))
  }
  c(first, second)[seq_along(first) + length(first) * is.na(first)]
}

require_names <- function(wanted, known, argument, noun) {
  if (length(unknown <- setdiff(wanted, known))) {
    similar <- agrep(unknown[1], known, ignore.case = TRUE, value = TRUE)
    offered <- if (length(similar)) "Similar names: " else "There are: "
    refuse(
      argument, " names ", some(unknown), ", which is no ", noun, ". ",
      if (length(known)) paste0(offered, some(if (length(similar)) similar else known, 10), ".")
    )
  }
}
