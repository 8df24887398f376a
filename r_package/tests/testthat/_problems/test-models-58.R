# Extracted from test-models.R:58

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
fit <- irBoostSH(study$X, study$classes, n_estimators = 6, n_trees = 10, seed = 1)
steps <- staircase(study$X)
expect_equal(steps$steps$n_samples, c(60, 20))
expect_equal(colSums(steps$presence), c(rna = 80, protein = 60))
scores <- compare_models(
    study$X, study$classes, list(boost = fit, "linear"), cv = 2, repeats = 1, seed = 1
  )
expect_equal(unique(scores$table$model), c("boost", "linear", "presence"))
expect_equal(scores$predictions$observed, unname(study$classes[scores$predictions$sample]))
found <- view_importance(small_auto(), study$X, study$y, n_repeats = 2, seed = 1)
