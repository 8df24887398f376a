# Extracted from test-generics.R:47

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
fit <- small_auto()
expect_equal(with(tidy(fit), setNames(weight, term))[names(coef(fit))], coef(fit))
expect_equal(glance(fit)$nobs, 80)
expect_equal(glance(fit)$held_out_mse, mean(quietly(residuals(fit))^2), tolerance = 0.05)
expect_named(quietly(augment(fit)), c(".sample", "observed", ".fitted", ".resid"))
expect_equal(
    augment(fit, cohort[5:3, ]), cbind(cohort[5:3, ], .fitted = unname(predict(fit, cohort[5:3, ])))
  )
