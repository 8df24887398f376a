skip_if_not_installed("survival")
outcome <- Surv(days, dead) ~ rna + protein
old <- cohort[c(TRUE, FALSE), ]
new <- cohort[c(FALSE, TRUE), ]

test_that("risk groups are cut at the quantiles of the held-out risks", {
  fit <- small_auto(outcome, cohort, risk_quantiles = 0.75)
  cutoff <- quantile(fitted(fit), 0.75, type = 1)
  by_cutoff <- function(risks) factor(ifelse(risks > cutoff, "high", "low"), c("low", "high"))
  expect_equal(fitted(fit, "group"), by_cutoff(fitted(fit)))
  expect_equal(predict(fit, new, "group"), by_cutoff(predict(fit, new)))
  expect_equal(levels(predict(small_auto(class ~ rna, cohort), new, "group"))[2], "middle")
  expect_error(small_auto(risk_quantiles = 0.5), "survival or two classes")
  expect_error(predict(small_auto(), study$X, "group"), "Risk groups")
})

test_that("the Kaplan-Meier plot shows what the survival package finds", {
  fit <- small_auto(outcome, cohort)
  groups <- risk_groups(fit)
  model <- survival::Surv(days, dead) ~ group
  data <- cbind(cohort, group = fitted(fit, "group"))
  expect_equal(groups$table$hazard_ratio[-1], unname(exp(coef(survival::coxph(model, data)))))
  expect_equal(groups$p_value, pchisq(survival::survdiff(model, data)$chisq, 2, lower.tail = FALSE))

  curves <- survival::survfit(model, data, conf.type = "log-log")
  steps <- drawn("GeomStep", groups)
  expect_equal(steps$y[steps$x > 0], curves$surv)
  expect_equal(unique(steps$colour), c(BLUE, GREY, RED))
  expect_setequal(drawn("GeomPoint", groups)$x, cohort$days[!cohort$dead])
  is_inside <- curves$surv > 0 & curves$surv < 1
  expect_equal(drawn("GeomRect", groups)$ymin[steps$x > 0][is_inside], curves$lower[is_inside])
  at_risk <- drawn("GeomText", groups)
  expect_equal(at_risk$label, summary(curves, unique(at_risk$x), extend = TRUE)$n.risk)
  expect_draws(fit, "risk_groups", n_groups = 2)
})

test_that("a horizon gives its scores, a ROC curve and a decision curve", {
  scores <- compare_models(outcome, cohort, "Cox", cv = 2, repeats = 1, horizon = 0.5, seed = 1)
  validated <- validate(small_auto(outcome, old), new, horizon = 0.5)
  for (found in list(scores, validated)) {
    expect_true(all(c("auc", "brier", "observed_expected") %in% found$table$metric))
    curve <- subset(drawn("GeomPath", found, what = "roc"), colour == BLUE)
    area <- with(curve, sum(diff(x) * (y[-1] + y[-length(y)]) / 2))
    expect_equal(area, subset(found$table, metric == "auc")$value[1])
    expect_setequal(drawn("GeomLine", found, "decision_curve")$y, found$net_benefit$net_benefit)
    expect_match(ggplot2::autoplot(found, "calibration")$labels$title, "by time 0.5")
  }
  expect_equal(risk_groups(validated)$cutoffs, "training")
  without <- validate(small_auto(outcome, old), new)
  for (what in c("roc", "decision_curve")) expect_error(plot(without, what = what), "horizon")
  expect_error(validate(small_auto(outcome, old), new, horizon = 1e4), "horizon = 10000")
})

test_that("classes have ROC curves: one for each model, or for each of several classes", {
  scores <- validate(small_auto(class ~ rna, old), new)
  expect_draws(scores, what = "roc")
  expect_draws(scores, what = "decision_curve")
  scores <- compare_models(Species ~ ., unique(iris), "linear", cv = 2, repeats = 1, seed = 1)
  expect_equal(levels(ggplot2::autoplot(scores, what = "roc")$data$group), levels(iris$Species))
})

test_that("several fits are scored on one cohort, and tested in pairs", {
  fits <- list(whole = small_auto(outcome, old), rna = small_auto(update(outcome, . ~ rna), old))
  scores <- validate(fits, new)
  alone <- vapply(fits, function(fit) glance(validate(fit, new))$concordance, 1)
  expect_equal(setNames(glance(scores)$concordance, glance(scores)$model), alone)
  expect_equal(subset(scores$tests, metric == "concordance")$difference, alone[[1]] - alone[[2]])
  expect_draws(scores)
  expect_draws(scores, what = "risk_groups", model = "rna")
  expect_error(validate(unname(fits), new), "a name of its own")
  expect_error(validate(c(fits, list(lm = lm(y ~ 1, old))), new), "fit\\$lm must be")
})

test_that("effects are those of lm, and the forest and volcano plots show them", {
  found <- biomarkers(y ~ rna + protein, cohort, adjust = "rna::g1", panel_size = 0)
  p1 <- found$table[1, ]
  reference <- lm(y ~ I(`protein::p1` / p1$sd) + `rna::g1`, cohort)
  expect_equal(p1$effect, coef(reference)[[2]], tolerance = 1e-6)
  found <- biomarkers(outcome, cohort, by = rep(c("a", "b"), 40), panel_size = 0)
  expect_setequal(found$by_level$level, c("a", "b"))
  expect_equal(drawn("GeomLinerange", found)$xmin, log10(found$strongest$low))
  expect_setequal(drawn("GeomPoint", found, "volcano")$y, -log10(found$table$p_value))
  expect_draws(found)
  expect_draws(found, "volcano")
})

test_that("a panel predicts as its formula says, after saving too, and is validated", {
  table <- data.frame(study$all, cohort[c("days", "dead")], old = study$all$g2 > 0)
  chosen <- Surv(days, dead) ~ g1 + g3 + p1
  panel <- biomarkers(chosen, table[1:60, ], adjust = "p2", by = "old", seed = 1)$panel_model
  expect_output(print(panel), "risk = .* \\* g1")
  lines <- formula(panel, times = 0.5)
  by_hand <- function(line) {
    eval(str2lang(sub("^\\w[^ ]* = ", "", line)), c(table, EXP = exp, EXACT = `==`))
  }
  path <- tempfile()
  saveRDS(panel, path)
  for (copy in list(panel, readRDS(path), load_model(save_model(panel, tempfile())))) {
    expect_equal(unname(predict(copy, table)), by_hand(lines[1]))
    expect_equal(c(predict(copy, table, times = 0.5)), by_hand(lines[2]))
  }
  expect_equal(names(panel_spreadsheet(panel, 0.5)) |> tail(2), c("risk", "survival_0.5"))
  expect_true("g1" %in% names(coef(panel)))
  expect_s3_class(predict(panel, table, "group"), "factor", exact = TRUE)
  expect_warning(predict(panel, table[names(table) != "p2"]), "lack the covariates 'p2'")

  fits <- list(panel = panel, whole = small_auto(chosen, table[1:60, ]))
  scores <- subset(validate(fits, table[61:80, ])$predictions, model == "panel")
  expect_equal(scores$predicted, by_hand(lines[1])[61:80])
})

test_that("a panel finds its covariates in views, and beside prefixed columns", {
  clinic <- data.frame(y = study$y + study$all$p2, age = study$all$p2, row.names = names(study$y))
  for (X in list(c(study$X["rna"], list(clinic = clinic)), cbind(cohort[1:3], clinic))) {
    panel <- biomarkers(y ~ ., X, adjust = "age", seed = 1)$panel_model
    weights <- coef(panel)
    expected <- cbind(intercept = 1, as.matrix(study$X$rna), age = clinic$age)[, names(weights)]
    expect_equal(predict(panel, X), drop(expected %*% weights))
    both <- validate(list(panel = panel, whole = small_auto(y ~ ., X)), X)$predictions
    expect_equal(both$predicted[1:80], unname(predict(panel, X)))
  }
  weights <- coef(biomarkers(Species ~ ., unique(iris), seed = 1)$panel_model)
  expect_equal(colnames(weights), paste0("weight_", levels(iris$Species)))
})
