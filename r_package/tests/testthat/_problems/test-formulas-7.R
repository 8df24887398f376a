# Extracted from test-formulas.R:7

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
features_of <- function(...) {
  unlist(call_python(bridge()$features, list(as_model(small_auto(...), "fit"))), use.names = FALSE)
}

# test -------------------------------------------------------------------------
table <- cohort[1:7]
expected <- predict(small_auto(), study$X)
