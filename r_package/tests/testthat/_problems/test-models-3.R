# Extracted from test-models.R:3

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
fits <- list(
    function() BSLStack(T = 5, iter = 3, ECHO = FALSE, Y = study$y, Xn = study$X)$BSmodel$w,
    function() coef(AutoStack(study$X, study$y, n_estimators = 10)),
    function() coef(irBoostSH(study$X, study$classes, n_estimators = 8, n_trees = 10))
  )
