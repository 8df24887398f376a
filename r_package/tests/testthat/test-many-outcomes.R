screen <- example_views("drug_screen")
drugs <- as.matrix(screen$y)
training <- screen$y[1:150, ]
new <- lapply(screen$X, function(view) view[rownames(view) %in% rownames(drugs)[151:200], ])
fit <- small_auto(screen$X, training)
predicted <- predict(fit, new)
as_long <- function(wide) na.omit(data.frame(line = rownames(wide), stack(wide)[2:1]))

test_that("every form of a table of outcomes gives one model", {
  expect_equal(dimnames(predicted), dimnames(drugs[151:200, ]))
  expect_gt(min(diag(cor(predicted, drugs[151:200, ], use = "pairwise"))), 0.3)
  long <- as_long(training)
  long <- long[order(long$line), ]
  fits <- list(
    small_auto(screen$X, drugs[1:150, ]), small_auto(screen$X, long, id = "line"),
    small_auto(screen$X, long), small_auto(drugs ~ ., c(screen$X, list(drugs = training))),
    load_model(save_model(fit, tempfile())), unserialize(serialize(fit, NULL))
  )
  for (one in fits[-(2:3)]) expect_equal(predict(one, new), predicted)
  # A long table has its outcomes in the order in which they first come.
  in_that_order <- predict(small_auto(screen$X, training[as.character(unique(long$ind))]), new)
  for (one in fits[2:3]) expect_equal(predict(one, new), in_that_order)

  table <- cbind(screen$X$rna, screen$y[1:2])
  expected <- predict(small_auto(screen$X$rna, screen$y[1:2]), table)
  by_formula <- small_auto(cbind(drug1, drug2) ~ ., table)
  expect_equal(predict(by_formula, table), expected)
  expect_equal(validate(by_formula, table)$by_outcome$outcome, c("drug1", "drug2"))
})

test_that("known outcomes come back as given, and narrow the others' intervals", {
  chosen <- outcomes_to_measure(fit, 2)$outcome
  known <- screen$y[151:200, chosen]
  without <- predict(fit, new, interval = "prediction")
  with <- predict(fit, new, interval = "prediction", known = known)
  expect_equal(without[, , "fit"], predicted)
  is_known <- !is.na(known)
  for (part in c("fit", "lwr", "upr")) expect_equal(with[, chosen, part][is_known], known[is_known])
  width <- function(x) (x[, , "upr"] - x[, , "lwr"])[rowSums(is_known) > 0, ]
  expect_true(all(width(with) < width(without)))
  expect_equal(predict(fit, new, known = as_long(known)), with[, , "fit"])
  r2 <- function(...) glance(validate(fit, new, screen$y, ...))$r2
  expect_gt(r2(known = known), r2())
  expect_error(predict(fit, new, known = drugs[151, chosen]), "drop = FALSE")
  expect_error(predict(small_auto(), study$X, known = known), "table of several outcomes")
})

test_that("held-out predictions are tables, and give the outcome table", {
  expect_equal(residuals(fit), drugs[1:150, ] - fitted(fit))
  expect_equal(outcome_table(fit)$mse, unname(colMeans(residuals(fit)^2, na.rm = TRUE)))
  expect_equal(augment(fit)$.resid_drug3, unname(residuals(fit)[, "drug3"]))
  expect_equal(augment(fit, new)$.pred_drug3, unname(predicted[, "drug3"]))
  expect_output(print(summary(fit)), "12 columns")
  expect_true(all(is.na(predict(fit, list(rna = new$rna[1, ] * NA), interval = "prediction"))))
})

test_that("the analyses take the table, or say that they do not", {
  scores <- compare_models(screen$X, screen$y, c("linear", "mean"), cv = 2, repeats = 1, seed = 1)
  expect_equal(glance(scores)$r2[1], mean(subset(scores$by_outcome, model == "linear")$r2))
  expect_draws(scores)
  expect_error(plot(scores, what = "calibration"), "one outcome")
  found <- biomarkers(screen$X, screen$y, seed = 1)
  expect_equal(subset(found$found, feature == "mutation1")$outcome[1], "drug1")
  expect_match(row_labels(found), " for drug")
  expect_equal(explain(fit, new, outcome = "drug7")$prediction, predicted[, "drug7"])
  expect_error(explain(fit, new), "outcome = \"drug1\"")
  shuffled <- view_importance(fit, new, screen$y["drug7"], outcome = "drug7", n_repeats = 2)
  expect_equal(shuffled$features$feature[1], "gene2")
  expect_error(irBoostSH(screen$X, screen$y), "several outcomes|one column")
})

test_that("outcomes are ranked, and drawn for one sample or many", {
  ranked <- rank_outcomes(fit, new, samples = "L150")
  expect_equal(ranked$prediction, unname(predicted["L150", ranked$outcome]))
  expect_equal(drawn("GeomPoint", fit, newdata = new, samples = "L150")$x, ranked$percentile)
  expect_equal(nrow(drawn("GeomTile", fit, newdata = new, top = 5)), 5 * 50)
  expect_draws(fit, newdata = new)
  expect_draws(fit, newdata = new, samples = c("L150", "L151"))
  for (what in c("outcomes", "views")) expect_draws(fit, what)
})
