# Extracted from test-input.R:39

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
numbered <- data.frame(study$all, y = study$y, row.names = NULL)
expect_equal(rownames(as_python_reads(numbered[3:4, ])), c("3", "4"))
by_number <- small_stack(X1 = numbered[1:70, 1:3], X2 = numbered[21:80, 4:6], Y = numbered["y"])
