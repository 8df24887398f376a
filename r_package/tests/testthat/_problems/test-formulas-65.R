# Extracted from test-formulas.R:65

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
features_of <- function(...) {
  unlist(call_python(bridge()$features, list(as_model(small_auto(...), "fit"))), use.names = FALSE)
}

# test -------------------------------------------------------------------------
tables <- list(cohort[1:50, c(1:3, 7)], cohort[41:80, 1:7])
by_values <- small_auto(lapply(tables, function(table) table[names(table) != "y"]))
expect_equal(predict(small_auto(tables, "y"), cohort), predict(by_values, cohort))
