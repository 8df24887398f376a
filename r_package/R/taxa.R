# Readable names for taxa, whose ids are numbers or sequences.

# `ranks` is a taxonomy, with a row for each taxon. Returns its lowest known ranks, by id.
taxon_names <- function(ranks) {
  ranks[] <- trimws(sub("^ *([a-z]|D_[0-9]+)__", "", ranks))
  says_nothing <- "^$|^(NA|un(classified|cultured|identified|assigned|known))\\b"
  ranks[grepl(says_nothing, ranks, ignore.case = TRUE)] <- NA
  rank <- function(name) ranks[, match(name, tolower(colnames(ranks)))]
  if (all(c("genus", "species") %in% tolower(colnames(ranks)))) {
    # A species is often given without its genus.
    is_epithet <- grepl("^[a-z]", rank("species")) & !is.na(rank("genus"))
    whole <- paste(rank("genus"), rank("species"))[is_epithet]
    ranks[is_epithet, match("species", tolower(colnames(ranks)))] <- whole
  }
  lowest <- ranks[cbind(seq_len(nrow(ranks)), max.col(!is.na(ranks), "last"))]
  stats::setNames(lowest, rownames(ranks))[!is.na(lowest)]
}

# The names of the taxa in each view that has any.
taxa_of <- function(X) {
  if (is_list_of_tables(X)) lapply(Filter(length, lapply(X, attr, "taxa")), as.list)
}

# Calls an analysis whose result has tables of features.
call_naming_taxa <- function(f, taxa, arguments, settings) {
  if (length(taxa)) {
    call_python(bridge()$with_taxa, c(list(f, taxa), arguments), settings)
  } else {
    call_python(f, arguments, settings)
  }
}

with_taxon <- function(feature, taxon) {
  if (is.null(taxon)) feature else ifelse(is.na(taxon), feature, paste0(taxon, " (", feature, ")"))
}
