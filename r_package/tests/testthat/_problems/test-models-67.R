# Extracted from test-models.R:67

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
fit <- small_auto()
expect_error(predict(fit, list(None = study$all)), "view 'None'", class = "sstack_error")
expect_error(predict(fit, study$X, interval = "prediction", level = 2), "^level must be")
