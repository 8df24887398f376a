# Extracted from test-models.R:45

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
fit <- small_auto()
expect_output(print(fit), "80 samples\nViews: rna, protein")
expect_output(print(summary(fit)), "held_out_mse")
expect_equal(summary(fit)$members[names(coef(fit)), "weight"], unname(coef(fit)))
expect_error(coef(small_stack()$BSmodel$RFn[[1]]), "single forest")
