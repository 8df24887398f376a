# Extracted from test-generics.R:93

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
X <- list(rna = study$X$rna[80:21, ], protein = study$X$protein)
fit <- small_auto(X)
expect_named(predict(fit, X), names(study$y))
