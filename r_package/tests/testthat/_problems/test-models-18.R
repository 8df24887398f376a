# Extracted from test-models.R:18

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
fit <- small_auto(y = study$classes)
probabilities <- predict(fit, study$X, type = "prob")
