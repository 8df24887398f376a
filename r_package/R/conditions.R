# Errors and warnings in R's words.

refuse <- function(..., python_type = NULL) {
  stop(errorCondition(paste0(...), python_type = python_type, class = "sstack_error"))
}

R_WORDS <- c(
  "as with table\\.set_index\\('id'\\)" = "or name the column that holds them with id =",
  "as with set_index\\((.*?)\\)" = "name it with id = \\1",
  "the index \\(the row names\\)|(its|their) index( \\(its row names\\))?" = "the row names",
  ": table\\.reindex\\(.*?\\)" = "",
  "scikit-learn slices and scores by position, so align them first, .*" =
    "Give both the same samples, or give the table as a named list of one view.",
  "^\\w+\\.__init__\\(\\) got an unexpected keyword argument" = "Unknown argument",
  "a dict \\(a named list\\)" = "a named list",
  "a categorical dtype \\(a factor\\)" = "the class factor",
  ", or the table from join_views" = "",
  "\\bdict\\b" = "named list",
  "\\bNone\\b" = "NULL",
  "\\bTrue\\b" = "TRUE",
  "\\bFalse\\b" = "FALSE",
  "\\bNaN\\b" = "NA",
  "\\bAutoStack(Regressor|Classifier)\\b" = "AutoStack",
  "are in \\.steps" = "are in $steps"
)

in_r_words <- function(text, renamed = character()) {
  words <- R_WORDS
  words[sprintf("\\b%s\\b", names(renamed))] <- renamed
  # What stands in quotes is the user's own id, name or value.
  outside_quotes <- "(?<!\\w)'[^']*'(*SKIP)(*FAIL)|"
  for (pattern in names(words)) {
    text <- gsub(paste0(outside_quotes, pattern), words[[pattern]], text, perl = TRUE)
  }
  text
}
