# Extracted from test-generics.R:86

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# test -------------------------------------------------------------------------
stages <- c("one", "two", "three", "four", "five")
X <- data.frame(stage = ordered(rep(stages[1:4], 20), stages))
y <- ordered(rep(c("mild", "mild", "grave", "grave"), 20), c("mild", "grave"))
y[1:4] <- rev(y[1:4])
X$noise <- study$all$g1
predicted <- predict(
    small_auto(X, y), data.frame(stage = ordered(stages[c(1, 5)], stages), noise = 0)
  )
