# Extracted from test-survival.R:5

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
skip_if_not_installed("survival")
outcome <- survival::Surv(cohort$days, cohort$dead)

# test -------------------------------------------------------------------------
expected <- predict(small_auto(Surv(days, dead) ~ rna + protein, cohort), cohort)
