# Extracted from test-models.R:34

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
bounds <- predict(small_auto(), study$X, interval = "prediction")
