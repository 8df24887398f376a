table <- cohort[1:7]

# Attaches functions as a package would, until the test ends. Tests see ours first.
local_package <- function(..., frame = parent.frame()) {
  attach(list(...), name = "package:other", warn.conflicts = FALSE)
  do.call(on.exit, list(quote(detach("package:other")), add = TRUE), envir = frame)
}

test_that("calls that are not about our models go on to the function that ours hides", {
  local_package(
    validate = function(fit, ..., B = 40) list(fit, B, ...),
    explain = function(model, data, label) c(deparse(substitute(model)), label),
    compare_models = function(a, b, metric) metric
  )
  other <- lm(y ~ 1, table)
  expect_equal(validate(other, B = 5, group = 1), list(other, 5, group = 1))
  expect_equal(validate(NULL, "Choose a file"), list(NULL, 40, "Choose a file"))
  expect_equal(explain(other, table, label = "lm"), c("other", "lm"))
  expect_equal(explain(label = "lm", model = other), c("other", "lm"))
  expect_equal(compare_models(other, other, metric = "RMSE"), "RMSE")
  expect_equal(compare_models(a = other, b = other, metric = "RMSE"), "RMSE")
  fit <- small_auto(y ~ ., table[1:40, ])
  expect_s3_class(validate(fit, table[41:80, ]), "sstack_validation")
  expect_s3_class(explain(fit, table), "sstack_explanation")
  expect_error(validate(fit, table, horizn = 1), "Unknown argument 'horizn'")
})

test_that("the second names are ours, whatever is attached later", {
  local_package(validate = stop, explain = stop, compare_models = stop)
  fit <- small_auto(y ~ ., table[1:40, ])
  through <- function(f, ...) f(...)
  expect_equal(through(sstack_validate, fit, table[41:80, ])$predictions$observed, table$y[41:80])
  as_user <- function(call) eval(substitute(call), list(fit = fit, table = table), globalenv())
  expect_equal(as_user(sstack_explain(fit, table))$prediction, predict(fit, table))
  scores <- sstack_compare_models(y ~ ., table, "linear", cv = 2, repeats = 1)
  expect_identical(summary(scores), scores$table)
})

test_that("a running Python's libraries are not asked for again", {
  local_mocked_bindings(
    py_available = function() TRUE, py_require = function() list(packages = c("numpy", "scipy<9")),
    .package = "reticulate"
  )
  left_out <- setdiff(python_requirements(), requirements_to_add())
  expect_equal(library_names(left_out), c("numpy", "scipy"))
})

test_that("the citation has a year", {
  expect_match(citation("sstackpy")$year, "^20[0-9]{2}$")
})

test_that("a sample with no feature gets NA, in every kind of prediction", {
  new <- cohort[1:3, ]
  new[2, 1:6] <- NA
  survival <- small_auto(cohort[1:6], data.frame(time = cohort$days, event = cohort$dead))
  asked <- list(
    list(small_auto(y ~ ., table)), list(small_auto(y ~ ., table), interval = "prediction"),
    list(small_auto(cohort[1:6], study$classes), type = "class"),
    list(small_auto(cohort[1:6], study$classes), type = "prob"),
    list(survival, times = c(0.5, 1)), list(survival, type = "group")
  )
  for (arguments in asked) {
    ask <- function(rows) as.matrix(do.call(predict, c(arguments, list(newdata = rows))))
    expect_equal(ask(new)[-2, , drop = FALSE], ask(new[-2, ]))
    expect_true(all(is.na(ask(new)["S2", ])))
    expect_true(all(is.na(ask(new[2, ]))))
    expect_equal(dimnames(ask(new[2, ])), dimnames(ask(new)[2, , drop = FALSE]))
    expect_equal(unname(ask(`rownames<-`(new, NULL))), unname(ask(new)))
  }
  views <- lapply(study$X, function(view) replace(view, row(view) == 2, NA))
  expect_equal(which(is.na(predict(small_auto(), views))), c(S2 = 2))
  expect_equal(is.na(augment(asked[[1]][[1]], new)$.fitted), c(FALSE, TRUE, FALSE))
})

test_that("a formula and its data may be given by name, in any order", {
  expected <- predict(small_auto(y ~ ., table), table)
  fit <- AutoStack(formula = y ~ ., data = table, n_estimators = 10, seed = 1)
  expect_equal(predict(fit, table), expected)
  piped <- table |> AutoStack(formula = y ~ ., n_estimators = 10, seed = 1)
  expect_equal(predict(piped, table), expected)
  expect_equal(update(fit, . ~ . - rna)$views, "protein")
  found <- biomarkers(formula = y ~ ., data = table, panel_size = 0)
  expect_setequal(found$found$feature[1:2], c("g1", "p1"))
  expect_error(AutoStack(table, formula = y ~ ., data = table), "data once")
  expect_error(AutoStack(y ~ ., table, assay = "counts"), "data hold none")
})

test_that("a new cohort's outcome is the one that the model was fitted on", {
  new <- table[41:80, ]
  for (fit in list(small_auto(y ~ ., table[1:40, ]), small_auto(table[1:40, ], "y"))) {
    expected <- validate(fit, new, "y", seed = 1)$table
    expect_equal(validate(fit, new, seed = 1)$table, expected)
    expect_equal(validate(fit, newdata = new, seed = 1)$table, expected)
    expect_equal(view_importance(fit, new, n_repeats = 1)$metric, "mse")
  }
  y <- table$y[1:40]
  expect_error(validate(fit, new[1:6]), "no column 'y'")
  expect_error(validate(small_auto(), study$X), "y is missing")
  cutoff <- 0.5
  scores <- validate(small_auto(y > cutoff ~ ., table[1:40, ]), new)
  expect_equal(scores$predictions$observed == "TRUE", new$y > cutoff)
})

test_that("augment adds held-out predictions to the training data, by sample", {
  table$y[3] <- NA
  for (data in list(table, `rownames<-`(table, NULL))) {
    fit <- small_auto(y ~ ., data)
    found <- augment(fit, data = data)
    expect_equal(found[1:7], data)
    expect_equal(found$.fitted, unname(append(fitted(fit), NA, 2)))
    expect_equal(found$.resid, data$y - found$.fitted)
  }
  expect_error(augment(fit, data = data[1:9, ]), "must be the training data")
})

test_that("a plain table's features keep their names", {
  why <- explain(small_auto(Ozone ~ ., airquality), airquality[1:2, ])
  expect_setequal(colnames(why$features), names(airquality)[-1])
  expect_no_match(c(capture.output(print(why)), row_labels(why)), "::")
  found <- biomarkers(Ozone ~ ., airquality, panel_size = 0)
  expect_setequal(row_labels(found), names(airquality)[-1])
})

test_that("a waterfall has a colour for each sign", {
  why <- explain(small_auto(), study$X)
  steps <- drawn("GeomRect", why, sample = "S1")
  expect_setequal(steps$fill, c(RED, BLUE))
  expect_equal(steps$fill == RED, grepl("(+", row_labels(why, sample = "S1"), fixed = TRUE))
})

test_that("a view that is left out differs from one that a sample lacks", {
  # The sicker were measured.
  X <- list(rna = study$X$rna, lab = study$all[study$y > 0, "p2", drop = FALSE])
  fit <- suppressWarnings(small_auto(X))
  unmeasured <- names(which(study$y <= 0))
  alone <- list(rna = X$rna[unmeasured, ])
  expected <- predict(fit, X)[unmeasured]
  gaps <- data.frame(p2 = rep(NA, length(unmeasured)), row.names = unmeasured)
  expect_equal(predict(fit, c(alone, list(lab = gaps))), expected)
  expect_equal(predict(fit, c(alone, list(lab = X$lab[0, , drop = FALSE]))), expected)
  expect_gt(mean(predict(fit, alone) - expected), 0.1)
})

test_that("fitted values stay with their samples when only a validation set is held out", {
  set.seed(1)
  X <- data.frame(x = rnorm(17000))
  y <- replace(X$x + rnorm(17000, sd = 0.1), 5, NA)
  ids <- paste0("S", 1:17000)
  for (given in list(list(X, y), list(`rownames<-`(X, ids), rev(setNames(y, ids))))) {
    values <- fitted(AutoStack(given[[1]], given[[2]], n_estimators = 2, seed = 1))
    expect_true(anyNA(values))
    expect_gt(cor(values, na.omit(given[[2]]), use = "complete.obs"), 0.99)
  }
})

test_that("features that new data lack are filled as asked, in the samples that have the view", {
  fit <- small_auto(y ~ ., table)
  for (how in c("zero", "missing")) {
    filled <- table
    filled[1:60, "protein::p3"] <- c(zero = 0, missing = NA)[[how]]
    unchecked(expect_equal(predict(fit, table[-6], absent_features = how), predict(fit, filled)))
  }
  expect_error(predict(fit, table[-6]), "absent_features = \"zero\"")
})
