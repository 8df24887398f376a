# Extracted from test-input.R:23

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
expect_named(small_stack(CV = NA, mtry = NA), c("BSmodel", "Overlap"))
