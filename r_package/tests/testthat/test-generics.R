test_that("fitted values are held out, and come quietly", {
  set.seed(3)
  noise <- setNames(rnorm(80), names(study$y))
  fit <- small_auto(y = noise)
  expect_silent(values <- fitted(fit))
  expect_lt(cor(values, noise), 0.25)
  expect_equal(residuals(fit), noise - values)
  expect_gt(cor(fitted(small_auto()), study$y), 0.7)
})

test_that("held-out classes, probabilities and residuals follow the levels", {
  fit <- small_auto(y = study$classes)
  probabilities <- fitted(fit, type = "prob")
  expect_equal(colnames(probabilities), levels(study$classes))
  expect_equal(fitted(fit) == "high", unname(probabilities[, "high"] > 0.5))
  expect_equal(residuals(fit), (study$classes == "high") - probabilities[, "high"])
  expect_equal(augment(fit)$observed, unname(study$classes))
})

test_that("a fit without held-out predictions says what to do", {
  fit <- small_auto()
  expect_error(fitted(load_model(save_model(fit, tempfile()))), "training_data = TRUE")
  whole <- load_model(save_model(fit, tempfile(), training_data = TRUE))
  expect_equal(fitted(whole), fitted(fit))
  expect_error(residuals(irBoostSH(study$X, study$classes, n_estimators = 2)), "compare_models")
})

test_that("update changes arguments and formulas", {
  fit <- AutoStack(study$X, study$y, n_estimators = 20, seed = 1)
  expect_equal(coef(update(fit, n_estimators = 10)), coef(small_auto()))
  expect_equal(nobs(update(fit, y = study$y[1:50])), 50)
  fit <- AutoStack(y ~ ., cohort[1:7], n_estimators = 10)
  expect_equal(update(fit, . ~ . - rna)$views, "protein")
  expect_equal(
    update(AutoStack(cohort, y ~ rna, n_estimators = 10), class ~ .)$levels, c("low", "high")
  )
})

test_that("tidy, glance and augment give data frames", {
  fit <- small_auto()
  expect_equal(with(tidy(fit), setNames(weight, term))[names(coef(fit))], coef(fit))
  expect_equal(glance(fit)$nobs, 80)
  expect_equal(glance(fit)$held_out_mse, mean(residuals(fit)^2), tolerance = 0.05)
  expect_named(augment(fit), c(".sample", "observed", ".fitted", ".resid"))
  expect_equal(
    augment(fit, cohort[5:3, ]), cbind(cohort[5:3, ], .fitted = unname(predict(fit, cohort[5:3, ])))
  )
  expect_named(
    augment(small_auto(y = cohort["class"]), study$X),
    c(".sample", ".fitted", ".pred_low", ".pred_high")
  )

  scores <- compare_models(study$X, study$y, "linear", cv = 2, repeats = 1)
  expect_identical(as.data.frame(scores), scores$table)
  expect_equal(glance(scores)$mse, subset(tidy(scores), metric == "mse")$value)
})

test_that("a result of BSstack predicts", {
  fit <- small_stack(CV = 3)
  expect_equal(
    predict(fit, study$all), setNames(BSstack_predict(fit, study$all)[, 3], names(study$y))
  )
  expect_equal(fitted(fit) + residuals(fit), study$y[1:60])
  expect_error(fitted(small_stack()), "CV = 5")
  expect_lt(length(capture.output(print(small_stack()))), 50)
})

test_that("model files keep the order of the probabilities, and the id", {
  fit <- small_auto(
    class ~ rna, cbind(cohort[1:3], class = study$classes, code = 1:80), id = "code"
  )
  new <- cbind(cohort, code = 101:180)
  expect_identical(
    predict(load_model(save_model(fit, tempfile())), new, "prob"), predict(fit, new, "prob")
  )
})

test_that("an ordered outcome and an ordered feature keep their order", {
  stages <- c("one", "two", "three", "four", "five")
  X <- data.frame(stage = ordered(rep(stages[1:4], 20), stages))
  y <- ordered(rep(c("mild", "mild", "grave", "grave"), 20), c("mild", "grave"))
  y[1:4] <- rev(y[1:4])
  X$noise <- study$all$g1
  predicted <- predict(
    small_auto(X, y), data.frame(stage = ordered(stages[c(1, 5)], stages), noise = 0)
  )
  expect_equal(unname(predicted), ordered(c("mild", "grave"), levels(y)))
})

test_that("predictions come in the training outcome's order, unless samples sets one", {
  X <- list(rna = study$X$rna[80:21, ], protein = study$X$protein)
  fit <- small_auto(X)
  expect_named(predict(fit, X), names(study$y))
  expect_equal(predict(fit, X, samples = c("S9", "S70")), predict(fit, X)[c("S9", "S70")])
  expect_error(predict(fit, X, samples = "S0"), "samples.*'S0'")
})

test_that("long labels lose their middle", {
  labels <- shortened(c("rna", paste0(strrep("Bacteroides_", 20), "kernel")))
  expect_equal(nchar(labels), c(3, LONGEST_LABEL))
  expect_match(labels[2], "^Bacteroides.*kernel$")
})
