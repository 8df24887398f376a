# Extracted from test-input.R:63

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
X <- lapply(study$X, as.matrix)
predicted <- predict(small_auto(X), list(rna = X$rna[c(9, 2), 3:1]))
