skip_if_not_installed("survival")
outcome <- survival::Surv(cohort$days, cohort$dead)

test_that("every form of a survival outcome gives one model", {
  expected <- predict(small_auto(Surv(days, dead) ~ rna + protein, cohort), cohort)
  expect_gt(cor(expected, study$y), 0.6)
  named <- outcome
  rownames(named) <- rownames(cohort)
  forms <- list(
    named[80:1], data.frame(named, row.names = rownames(cohort)),
    data.frame(time = cohort$days, event = cohort$dead + 1, row.names = rownames(cohort))
  )
  for (y in forms) expect_equal(predict(small_auto(y = y), study$X), expected)
  expect_equal(predict(small_auto(cohort[1:6], outcome), cohort), expected)
})

test_that("curves fall, and stop at the last follow-up", {
  fit <- small_auto(cohort[1:6], outcome)
  curves <- predict(fit, cohort[1:3, ], times = c(0.1, 1, 1e4))
  expect_equal(dimnames(curves), list(c("S1", "S2", "S3"), c("0.1", "1", "10000")))
  expect_true(all(curves[, 1] > curves[, 2]))
  expect_identical(unname(curves[, 3]), rep(NA_real_, 3))
  expect_equal(dim(predict(fit, cohort[1, ], times = 1)), c(1, 1))
  expect_draws(fit, newdata = cohort[1:3, ])
  expect_error(predict(small_auto(), study$X, times = 1), "Surv\\(time, event\\)")
})

test_that("residuals are martingale residuals of the held-out risk", {
  fit <- small_auto(cohort[1:6], outcome)
  risk <- fitted(fit)
  cox <- survival::coxph(outcome ~ offset(risk), ties = "breslow")
  expect_equal(unname(residuals(fit)), unname(residuals(cox)))
})

test_that("other kinds of censoring, and other estimators, are refused", {
  expect_error(small_auto(Surv(days, days + 1, dead) ~ rna, cohort), "start and stop")
  expect_error(small_auto(Surv(days, factor(dead + (y > 1))) ~ rna, cohort), "Competing risks")
  expect_error(small_auto(y = survival::Surv(cohort$days, cohort$class)), "competing risks")
  expect_error(small_auto(Surv(days, dead, type = "left") ~ rna, cohort), "right censoring")
  expect_error(small_auto(y = transform(cohort["days"], male = 0:1)), "must be one column")
  expect_error(irBoostSH(cohort[1:6], outcome), "survival times.*use AutoStack\\.")
})

test_that("survival is compared, validated and plotted", {
  formula <- Surv(days, dead) ~ rna + protein
  scores <- compare_models(formula, cohort, "Cox", cv = 2, repeats = 1, seed = 1)
  expect_true(all(c("concordance", "uno_c", "integrated_brier") %in% scores$table$metric))
  fit <- small_auto(formula, cohort[1:40, ])
  new <- validate(fit, cohort[41:80, ], formula)
  expected <- survival::concordance(outcome[41:80] ~ predict(fit, cohort[41:80, ]), reverse = TRUE)
  expect_equal(glance(new)$concordance, expected$concordance)
  for (what in c("scores", "calibration", "risk_groups")) {
    expect_draws(scores, what = what)
    expect_draws(new, what = what)
  }
  expect_equal(view_importance(fit, cohort, formula, n_repeats = 2)$metric, "concordance")
})

test_that("an unnamed outcome is paired by row number, beside views of unequal length", {
  pbc <- survival::pbc
  X <- list(a = pbc[c("age", "bili")], b = pbc[1:312, c("copper", "ast")])
  dead <- pbc$status == 2
  forms <- list(
    survival::Surv(pbc$time, dead), data.frame(time = pbc$time, event = dead),
    cbind(time = pbc$time, event = dead), unname(cbind(pbc$time, dead))
  )
  for (y in forms) {
    fit <- small_auto(X, y)
    observed <- held_out(fit)$observed
    expect_equal(observed[as.character(1:418), "time"], pbc$time)
  }
  y <- forms[[1]]
  scored <- list(validate(fit, X, y), compare_models(X, y, "Cox", cv = 2, repeats = 1))
  for (found in lapply(scored, `[[`, "predictions")) {
    expect_equal(found$time, pbc$time[as.integer(found$sample)])
  }
})
