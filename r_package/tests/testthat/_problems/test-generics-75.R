# Extracted from test-generics.R:75

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
fit <- small_auto(
    class ~ rna, cbind(cohort[1:3], class = study$classes, code = 1:80), id = "code"
  )
new <- cbind(cohort, code = 101:180)
expect_identical(
    predict(load_model(save_model(fit, tempfile())), new, "prob"), predict(fit, new, "prob")
  )
