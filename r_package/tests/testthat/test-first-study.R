skip_if_not_installed("survival")
outcome <- Surv(days, dead) ~ rna + protein

test_that("a fit in a comparison sees only the features that it was fitted on", {
  predicted <- function(X, fit) {
    scores <- compare_models(X, study$y, list(own = fit), cv = 2, repeats = 1, seed = 1)
    subset(scores$predictions, model == "own")$predicted
  }
  shuffled <- function(X, column) {
    shuffle <- function(table) {
      at <- sub(".*::", "", names(table)) == column
      replace(table, at, lapply(table[at], function(x) replace(x, !is.na(x), rev(na.omit(x)))))
    }
    if (is.data.frame(X)) shuffle(X) else lapply(X, shuffle)
  }
  fits <- list(
    small_auto(study$X["rna"]), small_auto(study$X$rna), small_auto(study$all[c("g1", "g2")])
  )
  for (X in list(study$X, study$all, cohort[1:6])) {
    for (fit in fits) {
      found <- predicted(X, fit)
      expect_equal(predicted(shuffled(X, "p1"), fit), found)
      expect_false(isTRUE(all.equal(predicted(shuffled(X, "g1"), fit), found)))
    }
  }
  both <- list(whole = small_auto(), rna = fits[[2]])
  scores <- compare_models(study$X, study$y, both, cv = 2, repeats = 1, seed = 1)
  expect_equal(unlist(scores$gain[1:3]), c(model = "whole", baseline = "rna", views = "rna"))
})

test_that("what coxph's and glm's methods take is not passed over in silence", {
  fit <- small_auto(outcome, cohort)
  expect_equal(residuals(fit, type = "martingale"), residuals(fit))
  expect_error(residuals(fit, type = "deviance"), "type must be one of 'martingale'")
  expect_error(residuals(small_auto(class ~ rna, cohort), "pearson"), "one of 'response'")
  expect_error(residuals(fit, newdata = cohort), "Unknown argument 'newdata'")
  expect_error(fitted(fit, times = 1), "Unknown argument 'times'")
  expect_error(predict(fit, cohort, type = "lp"), "type must be one of", class = "sstack_error")
  expect_warning(tidy(fit, exponentiate = TRUE), "exponentiate")
  expect_error(validate(fit, fit, cohort), "as one list")
})

test_that("each of many models has a colour of its own, and a decision curve can show some", {
  models <- setNames(rep("linear", 8), letters[1:8])
  scores <- compare_models(class ~ rna, cohort, models, cv = 2, repeats = 1, seed = 1)
  expect_length(unique(drawn("GeomPath", scores, "roc")$colour), 9)
  expect_length(unique(drawn("GeomLine", scores, "decision_curve")$colour), 11)
  some_curves <- ggplot2::autoplot(scores, "decision_curve", model = c("a", "c"))
  expect_equal(levels(some_curves$data$group), c("a", "c", "treat all", "treat none"))
  expect_error(plot(scores, "decision_curve", model = "z"), "'z'")
})

test_that("a feature that was not tested puts no class into the forest plot's labels", {
  table <- cbind(study$all, cohort["class"])
  found <- biomarkers(class ~ g1 + g2 + p1, table, adjust = "g2", panel_size = 0)
  expect_setequal(sub(",.*", "", row_labels(found)), c("g1", "p1"))
})

test_that("a heat map does not mark measured outcomes as sure predictions", {
  screen <- example_views("drug_screen")
  fit <- small_auto(screen$X, screen$y[-(1:8), 1:3])
  known <- screen$y[1:8, 1, drop = FALSE]
  figure <- ggplot2::autoplot(fit, newdata = screen$X, known = known, samples = rownames(known))
  expect_false(any(figure$layers[[2]]$data$is_known))
  expect_equal(nrow(figure$layers[[3]]$data), sum(!is.na(known)))
})
