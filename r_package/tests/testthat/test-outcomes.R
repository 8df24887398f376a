skip_if_not_installed("survival")
features <- cohort[1:6]
events_of <- function(fit) held_out(fit)$observed$event == 1

test_that("a model keeps the coding of its events", {
  coded <- cbind(features, days = cohort$days, status = cohort$dead + 1)
  fit <- small_auto(Surv(days, status) ~ ., coded)
  expect_output(print(fit), paste0(sum(cohort$dead), " events \\('status' is '2'\\)"))
  living <- coded[!cohort$dead, ]
  expect_error(validate(fit, living, Surv(days, status) ~ .), "No sample has an event")
  expect_error(validate(fit, living, survival::Surv(days, status) ~ .), "No sample has an event")

  fit <- small_auto(features, with(coded, survival::Surv(days, status)))
  all_ones <- with(living, survival::Surv(days, status))
  expect_error(validate(fit, living, all_ones), "Every sample has 1")
  years <- with(coded, survival::Surv(days / 365, status))
  expect_error(validate(fit, features, years), "another unit")
})

test_that("names and SPSS's labels say which value is the event", {
  trial <- cbind(features, AVAL = cohort$days, CNSR = 1 - cohort$dead, cens = 0 + cohort$dead)
  expect_equal(events_of(small_auto(features, trial[c("AVAL", "CNSR")])), cohort$dead)
  expect_error(small_auto(Surv(AVAL, CNSR) ~ rna, trial), "'CNSR' leaves open")
  for (formula in c(Surv(AVAL, 1 - CNSR) ~ rna, Surv(event = cens, time = AVAL) ~ rna)) {
    expect_equal(events_of(small_auto(formula, trial)), cohort$dead)
  }
  labels <- c(Dead = 1, Alive = 2)
  trial$vital <- structure(2 - cohort$dead, labels = labels, class = "haven_labelled")
  expect_equal(events_of(small_auto(Surv(AVAL, vital) ~ rna, trial)), cohort$dead)
  expect_equal(events_of(small_auto(features, trial[c("AVAL", "vital")])), cohort$dead)
})

test_that("a factor's second level is positive, in every analysis and any cohort", {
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
})

test_that("the name of the event is heeded where Surv() is written out as y", {
  trial <- data.frame(days = cohort$days, CNSR = 1 - cohort$dead, status = 1 + cohort$dead)
  Surv <- survival::Surv
  fit <- function(...) AutoStack(features, ..., n_estimators = 10)
  expect_error(AutoStack(features, Surv(trial$days, trial$CNSR)), "'CNSR' leaves open")
  expect_error(biomarkers(features, Surv(trial$days, trial[["CNSR"]])), "'CNSR' leaves open")
  expect_equal(events_of(fit(Surv(trial$days, trial$CNSR == 0))), cohort$dead)
  expect_equal(events_of(fit(Surv(trial$days, trial$status))), cohort$dead)
})
