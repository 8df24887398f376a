test_that("set.seed repeats every fit, and the stream moves on", {
  fits <- list(
    function() BSLStack(T = 5, iter = 3, ECHO = FALSE, Y = study$y, Xn = study$X)$BSmodel$w,
    function() coef(AutoStack(study$X, study$y, n_estimators = 10)),
    function() coef(irBoostSH(study$X, study$classes, n_estimators = 8, n_trees = 10))
  )
  for (fit in fits) {
    set.seed(3)
    first <- fit()
    expect_false(identical(fit(), first))
    set.seed(3)
    expect_identical(fit(), first)
  }
})

test_that("probabilities follow the levels, unused ones included", {
  fit <- small_auto(y = study$classes)
  probabilities <- predict(fit, study$X, type = "prob")
  expect_equal(dimnames(probabilities), list(names(study$y), c("low", "unseen", "high")))
  expect_equal(sum(probabilities[, "unseen"]), 0)
  expect_gt(cor(probabilities[, "high"], study$y), 0.7)
  likeliest <- factor(colnames(probabilities)[max.col(probabilities)], levels(study$classes))
  expect_equal(predict(fit, study$X), setNames(likeliest, names(study$y)))
})

test_that("logical and numbered classes come back as they were spelled", {
  for (y in list(study$y > 0, ifelse(study$y > 0, 100000, 2))) {
    predicted <- predict(irBoostSH(study$all, y, n_estimators = 3, seed = 1), study$all)
    expect_gt(mean(as.character(predicted) == format(y, scientific = FALSE, trim = TRUE)), 0.9)
  }
})

test_that("intervals surround the prediction and widen without a view", {
  bounds <- predict(small_auto(), study$X, interval = "prediction")
  expect_equal(bounds[, "fit"], (bounds[, "lwr"] + bounds[, "upr"]) / 2)
  widths <- bounds[, "upr"] - bounds[, "lwr"]
  expect_gt(widths[["S80"]], widths[["S1"]])
})

test_that("fits print, summarise and plot", {
  fit <- small_auto()
  expect_output(print(fit), "80 samples\nViews: rna, protein")
  expect_output(print(summary(fit)), "held_out_mse")
  expect_equal(summary(fit)$members[names(coef(fit)), "weight"], unname(coef(fit)))
  expect_error(coef(small_stack()$BSmodel$RFn[[1]]), "single forest")
})

test_that("reports hold ordinary tables, and are plotted", {
  fit <- irBoostSH(study$X, study$classes, n_estimators = 6, n_trees = 10, seed = 1)
  steps <- staircase(study$X)
  expect_equal(steps$steps$n_samples, c(60, 20))
  expect_equal(colSums(steps$presence), c(rna = 80, protein = 60))
  scores <- compare_models(
    study$X, study$classes, list(boost = fit, "linear"), cv = 2, repeats = 1, seed = 1
  )
  expect_equal(unique(scores$table$model), c("boost", "linear", "presence"))
  expect_equal(scores$predictions$observed, unname(study$classes[scores$predictions$sample]))
  found <- view_importance(small_auto(), study$X, study$y, n_repeats = 2, seed = 1)
  expect_setequal(found$features$feature[1:2], c("g1", "p1"))
  for (x in list(fit, steps, scores, found)) expect_draws(x)
  expect_draws(scores, what = "calibration")
})

test_that("conditions are plain and use R's words, except within quotes", {
  fit <- small_auto()
  expect_error(predict(fit, list(None = study$all)), "view 'None'", class = "sstack_error")
  expect_error(predict(fit, study$X, interval = "prediction", level = 2), "^level must be")
  expect_error(BSstack_predict(small_stack(), study$X$rna), "^Xi lacks 3 .*with NA")
  expect_error(small_auto(trees = 3), "^Unknown argument 'trees'")
  expect_error(small_stack(CV = "all"), "or NULL; got 'all'")
  for (again in 1:2) {
    expect_warning(small_stack(Y = study$y[-1]), "no outcome in Y", class = "sstack_warning")
  }
})

test_that("model files keep every part of a stack", {
  path <- tempfile()
  vertical <- small_stack(X1 = study$all[1:40, 1:3], X2 = study$all[41:80, ])
  for (fit in list(small_stack(CV = 2), vertical)) {
    loaded <- load_model(save_model(fit, path, training_data = TRUE))
    expect_identical(loaded[-1], fit[-1])
    expect_identical(BSstack_predict(loaded, study$all), BSstack_predict(fit, study$all))
  }
  expect_identical(load_model(save_model(fit$BSmodel, path))$w, fit$BSmodel$w)
})
