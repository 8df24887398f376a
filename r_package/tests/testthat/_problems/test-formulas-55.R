# Extracted from test-formulas.R:55

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
features_of <- function(...) {
  unlist(call_python(bridge()$features, list(as_model(small_auto(...), "fit"))), use.names = FALSE)
}

# test -------------------------------------------------------------------------
table <- cbind(cohort[1:7], weight = rep(c(1, 4), 40))
by_column <- predict(small_auto(y ~ ., table, sample_weight = "weight"), table)
