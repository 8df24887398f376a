# Extracted from test-input.R:50

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
with_id <- function(x) tibble::as_tibble(x, rownames = "patient")
X <- lapply(study$X, with_id)
y <- with_id(data.frame(y = rev(study$y)))
fit <- small_auto(X, y, id = "patient")
expect_identical(predict(fit, X), predict(small_auto(), study$X))
