# Extracted from test-formulas.R:31

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
features_of <- function(...) {
  unlist(call_python(bridge()$features, list(as_model(small_auto(...), "fit"))), use.names = FALSE)
}

# test -------------------------------------------------------------------------
table <- tibble::tibble(cohort[80:1, 1:7], patient = rep(1:40, 2), code = 80:1)
fit <- small_auto(y ~ ., table, groups = "patient", id = "code")
expect_equal(features_of(y ~ ., table, groups = "patient", id = "code"), names(study$all))
expect_named(predict(fit, table[1:2, ]), c("80", "79"))
