# Extracted from test-survival.R:73

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
skip_if_not_installed("survival")
outcome <- survival::Surv(cohort$days, cohort$dead)

# test -------------------------------------------------------------------------
pbc <- survival::pbc
X <- list(a = pbc[c("age", "bili")], b = pbc[1:312, c("copper", "ast")])
dead <- pbc$status == 2
forms <- list(
    survival::Surv(pbc$time, dead), data.frame(time = pbc$time, event = dead),
    cbind(time = pbc$time, event = dead)
  )
for (y in forms) {
    fit <- small_auto(X, y)
    observed <- quietly(held_out(fit))$observed
    expect_equal(observed[as.character(1:418), "time"], pbc$time)
  }
y <- forms[[1]]
scored <- list(validate(fit, X, y), compare_models(X, y, "Cox", cv = 2, repeats = 1))
