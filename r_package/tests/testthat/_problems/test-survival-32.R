# Extracted from test-survival.R:32

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
skip_if_not_installed("survival")
outcome <- survival::Surv(cohort$days, cohort$dead)

# test -------------------------------------------------------------------------
fit <- small_auto(cohort[1:6], outcome)
risk <- quietly(fitted(fit))
cox <- survival::coxph(outcome ~ offset(risk), ties = "breslow")
expect_equal(unname(quietly(residuals(fit))), unname(residuals(cox)), tolerance = 0.05)
