# Extracted from test-survival.R:40

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
skip_if_not_installed("survival")
outcome <- survival::Surv(cohort$days, cohort$dead)

# test -------------------------------------------------------------------------
expect_error(small_auto(Surv(days, days + 1, dead) ~ rna, cohort), "start and stop")
expect_error(small_auto(Surv(days, factor(dead + (y > 1))) ~ rna, cohort), "Competing risks")
expect_error(small_auto(y = survival::Surv(cohort$days, cohort$class)), "competing risks")
expect_error(small_auto(Surv(days, dead, type = "left") ~ rna, cohort), "right censoring")
expect_error(small_auto(y = transform(cohort["days"], male = 0:1)), "must be one column")
