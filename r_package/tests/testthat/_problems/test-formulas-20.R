# Extracted from test-formulas.R:20

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
features_of <- function(...) {
  unlist(call_python(bridge()$features, list(as_model(small_auto(...), "fit"))), use.names = FALSE)
}

# test -------------------------------------------------------------------------
X <- c(study$X, list(clinic = data.frame(cohort[7:8], age = 1:80, when = Sys.Date())))
expect_equal(features_of(y ~ rna + age, X), c("g1", "g2", "g3", "age"))
expect_equal(features_of(y ~ . - (clinic + protein) - g2, X), c("g1", "g3"))
expect_equal(features_of(log(days) ~ . - rna - protein - when - y - 1, X), "age")
expect_length(predict(small_auto(y ~ rna + age, X), X), 80)
