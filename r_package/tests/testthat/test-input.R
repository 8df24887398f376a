test_that("integer and logical NA are gaps", {
  x <- data.frame(count = c(1L, NA, 3L), flag = c(TRUE, FALSE, NA), size = c(NA, 0.5, 1))
  read <- as_python_reads(x)
  expect_equal(read$count, c(1, NA, 3))
  expect_equal(read$flag, c(1, 0, NA))
  expect_equal(read$size, c(NA, 0.5, 1))
  expect_equal(as_python_reads(cbind(a = c(1L, NA), b = 3:4))$a, c(1, NA))
})

test_that("NA in an outcome leaves the sample out, and in groups is refused", {
  for (y in list(setNames(rep(1:20, 4), names(study$y)), study$y > 0, study$classes)) {
    y[2] <- NA
    expect_equal(small_auto(y = y)$n_samples, 79)
  }
  expect_error(small_auto(study$all, groups = c(NA, 2:80)), "No group for sample\\(s\\) 'S1'")
})

test_that("NA does not hide an infinite value", {
  expect_error(as_python_reads(cbind(a = c(1, Inf, NA, 2))), "Infinite value")
})

test_that("a bare NA is no setting", {
  expect_named(small_stack(CV = NA, mtry = NA), c("BSmodel", "Overlap"))
})

test_that("text, factors and names keep their letters, gaps and order", {
  latin <- iconv("caf\u00e9", "UTF-8", "latin1")
  x <- data.frame(c(latin, NA, "NA"), 1:3, factor(c("\u03b2", "\u03b2", NA)))
  dimnames(x) <- list(c("\u60a3\u8005", "NA", "007"), c(latin, "n", "TNF-\u03b1"))
  read <- as_python_reads(x)
  expect_equal(dimnames(read), dimnames(x))
  expect_equal(as.character(read[[1]]), c("caf\u00e9", NA, "NA"))
  expect_equal(as.character(read[[3]]), c("\u03b2", "\u03b2", NA))
})

test_that("slices of a numbered table keep their row numbers", {
  numbered <- data.frame(study$all, y = study$y, row.names = NULL)
  expect_equal(rownames(as_python_reads(numbered[3:4, ])), c("3", "4"))
  by_number <- small_stack(X1 = numbered[1:70, 1:3], X2 = numbered[21:80, 4:6], Y = numbered["y"])
  by_id <- small_stack(X1 = study$all[1:70, 1:3], X2 = study$all[21:80, 4:6])
  expect_equal(by_number$Overlap, as.character(21:70))
  expect_identical(by_number$BSmodel$w, by_id$BSmodel$w)
})

test_that("tibbles are matched by the id column, and refused without it", {
  with_id <- function(x) tibble::as_tibble(x, rownames = "patient")
  X <- lapply(study$X, with_id)
  y <- with_id(data.frame(y = rev(study$y)))
  fit <- small_auto(X, y, id = "patient")
  expect_identical(predict(fit, X), predict(small_auto(), study$X))
  expect_error(small_auto(X), "no ids.*id =")
  expect_error(small_auto(X$rna), "name their column with id = 'patient'", fixed = TRUE)
  expect_error(small_auto(X, y, id = "Patient"), "nor the column 'Patient'")
})

test_that("numeric ids match their text", {
  read <- as_python_reads(data.frame(id = c(100000, 7), a = 1:2), id = "id")
  expect_equal(rownames(read), c("100000", "7"))
})

test_that("a matrix keeps its dimnames both ways", {
  X <- lapply(study$X, as.matrix)
  predicted <- predict(small_auto(X), list(rna = X$rna[c(9, 2), 3:1]))
  expect_equal(predicted, predict(small_auto(), study$X["rna"])[c("S9", "S2")])
})

test_that("a named outcome is matched by name", {
  expect_identical(coef(small_auto(y = rev(study$y))), coef(small_auto()))
})

test_that("a whole double is a count, and a fraction is refused", {
  expect_identical(small_stack(T = 5)$BSmodel$w, small_stack(T = 5L)$BSmodel$w)
  expect_error(small_stack(T = 2.5), "T must be a whole number of at least 1; got 2.5")
  expect_error(AutoStack(study$X, study$y, seed = 2.5), "seed must be")
})

test_that("groups are a vector or the name of a column", {
  patients <- rep(1:40, 2)
  X <- study$X
  X$rna$patient <- patients
  by_vector <- small_auto(groups = setNames(patients, names(study$y)))
  expect_equal(coef(small_auto(X, groups = "patient")), coef(by_vector))
  expect_false(identical(coef(by_vector), coef(small_auto())))
})

test_that("what cannot be converted is refused by name", {
  dated <- list(visits = data.frame(day = as.Date("2020-01-01") + 1:80))
  expect_error(small_auto(dated), "Column 'day' of X$visits has class Date", fixed = TRUE)
  expect_error(small_auto(list(a = study$all, study$all)), "a name of its own")
  expect_error(small_auto(study$all, views = list(a = 1:3)), "by name")
})

test_that("64-bit integers are read as their values", {
  skip_if_not_installed("bit64")
  values <- c(3e9, 12, NA, 0, -7, -5e12)
  x <- data.frame(reads = bit64::as.integer64(values))
  x$id <- bit64::as.integer64(paste0("900719925474099", 3:8))
  read <- as_python_reads(x, "id")
  expect_identical(read$reads[-3], values[-3])
  expect_true(is.na(read$reads[3]))
  expect_equal(rownames(read), as.character(x$id))
})

test_that("SPSS's codes for a missing value are gaps, in features and in outcomes", {
  labelled <- function(x, ...) structure(x, ..., class = c("haven_labelled_spss", "haven_labelled"))
  x <- new_table(list(
    code = labelled(c(1, 99, 2), na_values = 99), range = labelled(
      c(-9, 1, -8), na_range = c(-9, -1)
    )
  ), NULL, 3)
  expect_equal(as.list(as_python_reads(x)), list(code = c(1, NA, 2), range = c(NA, 1, NA)))
  expect_equal(nobs(small_auto(y = labelled(replace(study$y, 1:3, 99), na_values = 99))), 77)
})
