# Extracted from test-survival.R:49

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
skip_if_not_installed("survival")
outcome <- survival::Surv(cohort$days, cohort$dead)

# test -------------------------------------------------------------------------
formula <- Surv(days, dead) ~ rna + protein
scores <- compare_models(formula, cohort, "Cox", cv = 2, repeats = 1, seed = 1)
expect_true(all(c("concordance", "uno_c", "integrated_brier") %in% scores$table$metric))
fit <- small_auto(formula, cohort[1:40, ])
new <- validate(fit, cohort[41:80, ], formula)
