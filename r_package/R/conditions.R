# Errors and warnings.

refuse <- function(..., python_type = NULL) {
  stop(errorCondition(paste0(...), python_type = python_type, class = "sstack_error"))
}

caution <- function(...) warning(warningCondition(paste0(...), class = "sstack_warning"))

# The first few items, quoted so that stray spaces show.
some <- function(items, most = 5) {
  more <- if (length(items) > most) paste(" and", length(items) - most, "more")
  paste0(toString(sQuote(utils::head(items, most), FALSE)), more)
}

# As match.arg(), with an error that names the argument.
one_of <- function(value, choices, argument) {
  at <- if (is.character(value) && length(value) == 1) pmatch(value, choices) else NA
  if (is.na(at)) {
    refuse(argument, " must be one of ", some(choices, 20), "; got ", deparse1(value), ".")
  }
  choices[at]
}

need_package <- function(name, purpose) {
  if (!requireNamespace(name, quietly = TRUE)) {
    refuse("The package ", name, " is needed ", purpose, "; install it.")
  }
}
