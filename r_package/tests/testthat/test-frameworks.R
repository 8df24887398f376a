test_that("parsnip keeps incomplete rows, and resamples", {
  skip_if_not_installed("tune")
  spec <- parsnip::auto_ml("regression") |> parsnip::set_engine(
    "AutoStack", n_estimators = 10, seed = 1
  )
  fit <- parsnip::fit(spec, y ~ ., cohort[1:7])
  expected <- predict(small_auto(), study$X, interval = "prediction", level = 0.8)
  expect_equal(predict(fit, cohort)$.pred, unname(expected[, "fit"]))
  expect_equal(predict(fit, cohort, "pred_int", level = 0.8)$.pred_lower, unname(expected[, "lwr"]))
  weighted <- parsnip::fit(
    spec, y ~ ., cohort[1:7], case_weights = parsnip::importance_weights(1:80)
  )
  expect_equal(
    predict(weighted, cohort)$.pred,
    unname(predict(small_auto(sample_weight = setNames(1:80, names(study$y))), study$X))
  )

  set.seed(1)
  folds <- rsample::bootstraps(cohort[c(1:6, 10)], 2)
  scores <- tune::collect_metrics(
    tune::fit_resamples(parsnip::set_mode(spec, "classification"), class ~ ., folds)
  )
  expect_equal(unique(scores$n), 2)
  expect_gt(scores$mean[scores$.metric == "roc_auc"], 0.75)
})

test_that("caret's bootstrap works with views missing", {
  skip_if_not_installed("caret")
  train <- function(..., probabilities = FALSE) {
    control <- caret::trainControl(number = 2, classProbs = probabilities)
    # The warnings are of the bootstrap's copies.
    suppressMessages(suppressWarnings(classes = "sstack_warning", caret::train(
      ..., method = caret_autostack(), trControl = control, n_estimators = 10, seed = 1
    )))
  }
  set.seed(1)
  fit <- train(as.matrix(cohort[1:6]), cohort$y)
  expect_gt(min(fit$resample$Rsquared), 0.4)
  expect_equal(predict(fit, cohort[1:6]), unname(predict(small_auto(), study$X)))

  fit <- train(class ~ ., cohort[c(1:6, 10)], na.action = na.pass, probabilities = TRUE)
  expect_equal(fit$finalModel$views, c("rna", "protein"))
  expect_gt(fit$results$Accuracy, 0.65)
  expect_equal(dim(predict(fit, cohort, type = "prob", na.action = na.pass)), c(80, 2))
})

test_that("a workflow's views have clean names, and an empty row gets NA", {
  skip_if_not_installed("workflows")
  spec <- parsnip::auto_ml("regression") |> parsnip::set_engine(
    "AutoStack", n_estimators = 10, seed = 1
  )
  fit <- parsnip::fit(workflows::workflow(y ~ ., spec), cohort[1:7])
  expect_equal(parsnip::extract_fit_engine(fit)$views, c("rna", "protein"))
  new <- replace(cohort[1:7], row(cohort[1:7]) == 2, NA)
  expect_equal(predict(fit, new)$.pred, replace(unname(predict(small_auto(), study$X)), 2, NA))
})
