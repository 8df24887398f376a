# Extracted from test-input.R:72

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
expect_identical(small_stack(T = 5)$BSmodel$w, small_stack(T = 5L)$BSmodel$w)
