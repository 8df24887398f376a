# Extracted from test-models.R:78

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
path <- tempfile()
vertical <- small_stack(X1 = study$all[1:40, 1:3], X2 = study$all[41:80, ])
