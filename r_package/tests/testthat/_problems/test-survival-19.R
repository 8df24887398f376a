# Extracted from test-survival.R:19

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
skip_if_not_installed("survival")
outcome <- survival::Surv(cohort$days, cohort$dead)

# test -------------------------------------------------------------------------
fit <- small_auto(cohort[1:6], outcome)
curves <- predict(fit, cohort[1:3, ], times = c(0.1, 1, 1e4))
