# Extracted from test-outcomes.R:40

# setup ------------------------------------------------------------------------
library(testthat)
test_env <- simulate_test_env(package = "sstackpy", path = "..")
attach(test_env, warn.conflicts = FALSE)

# prequel ----------------------------------------------------------------------
skip_if_not_installed("survival")
features <- cohort[1:6]
events_of <- function(fit) quietly(held_out(fit))$observed$event == 1

# test -------------------------------------------------------------------------
for (levels in list(c("resistant", "sensitive"), c("sensitive", "resistant"))) {
    y <- setNames(factor(ifelse(study$y > -0.7, "sensitive", "resistant"), levels), names(study$y))
    fit <- load_model(save_model(small_auto(y = y), tempfile()))
    few <- y[study$y < -0.3]
    found <- list(
      validate(fit, study$X, y)$pos_label, validate(fit, study$X, few)$pos_label,
      explain(fit, study$X)$label[[1]],
      compare_models(study$X, y, "linear", cv = 2, repeats = 1)$pos_label
    )
    expect_equal(unique(unlist(found)), levels[2])
  }
