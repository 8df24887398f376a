test_that("validate scores a new cohort, within patterns and levels", {
  fit <- small_auto(y = study$classes[1:40])
  site <- setNames(rep(c("north", "south"), 40), names(study$y))
  scores <- validate(fit, study$X, study$classes[41:80], by = site)
  expect_equal(glance(scores)$accuracy, mean((predict(fit, study$X) == study$classes)[41:80]))
  expect_setequal(scores$by_level$level, site)
  expect_equal(unique(scores$by_pattern$n_samples), 20)
  expect_draws(scores)
  expect_draws(scores, what = "calibration")
  expect_error(plot(scores, what = "risk_groups"), "survival")
})

test_that("another scale is refused in R's words, and a transform removes it", {
  counts <- list(taxa = 1000 * exp(outer(study$y, sin(1:60)) / 4 + cos(1:4800)))
  shares <- list(taxa = counts$taxa / rowSums(counts$taxa))
  expect_error(
    predict(small_auto(counts), shares), "transform = c(taxa = \"relative\")", fixed = TRUE
  )
  fit <- small_auto(counts, transform = c(taxa = "relative"))
  expect_equal(predict(fit, shares), predict(fit, counts))
})

test_that("contributions add up to the prediction", {
  fit <- small_auto()
  why <- explain(fit, study$X)
  expect_equal(why$baseline + rowSums(why$features), predict(fit, study$X))
  expect_equal(rowSums(why$views), rowSums(why$features))
  expect_equal(sum(tidy(why)$contribution), sum(why$features))
  expect_draws(why)
  expect_draws(why, sample = "S70")
  expect_equal(explain(small_stack(), study$all)$prediction, predict(small_stack(), study$all))
})

test_that("biomarkers finds the planted features", {
  found <- biomarkers(study$X, study$y, panel_size = 2, seed = 1)
  expect_setequal(found$found$feature[1:2], c("g1", "p1"))
  expect_draws(found)
  adjusted <- biomarkers(y ~ rna + protein, cohort, adjust = "rna::g1", panel_size = 0, seed = 1)
  expect_equal(adjusted$found$feature, "p1")
})

test_that("view_value credits the views that matter", {
  value <- view_value(study$X, study$y, cv = 2, repeats = 1, costly = "protein", seed = 1)
  expect_true(all(tidy(value)$gain > 0))
  expect_draws(value)
  expect_draws(value, "curves")
})

test_that("report writes one page", {
  path <- tempfile(fileext = ".html")
  expect_equal(
    report(class ~ rna, cohort, path, title = "A < B", cv = 2, repeats = 1, seed = 1), path
  )
  expect_match(readLines(path, warn = FALSE), "A &lt; B", all = FALSE)
})
