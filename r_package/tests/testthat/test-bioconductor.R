skip_if_not_installed("MultiAssayExperiment")
skip_if_not_installed("phyloseq")
suppressPackageStartupMessages(library(MultiAssayExperiment))
data(miniACC, envir = environment())

sample_data <- data.frame(y = study$y, class = study$classes, age = 80:1, site = c("a", "b"))
experiment <- function(view, columns = sample_data) {
  values <- t(view)
  SummarizedExperiment(
    list(counts = values, doubled = 2 * values), colData = columns[rownames(view), , drop = FALSE]
  )
}

test_that("miniACC has 92 patients, whose values come through the sample map", {
  views <- as_views(miniACC)
  expect_equal(vapply(views, nrow, 1L), vapply(as.list(experiments(miniACC)), ncol, 1L))
  map <- as.data.frame(sampleMap(miniACC))
  for (name in names(views)) {
    own <- map[map$assay == name, ]
    expect_equal(
      unname(views[[name]][own$primary, ]), unname(t(assay(miniACC[[name]])[, own$colname]))
    )
  }
  expect_equal(nrow(staircase(miniACC)$presence), 92)
  expect_output(print(views), "5 view\\(s\\) of 92 samples")
  expect_equal(dimnames(as.data.frame(views, columns = "gender")[1:2]), list(
    rownames(colData(miniACC)), c("gender", "RNASeq2GeneNorm::DIRAS3")
  ))
})

test_that("assays without their container are refused", {
  expect_error(staircase(assays(miniACC)), "Give the container itself")
  expect_error(staircase(experiments(miniACC)), "Give the container itself")
  expect_error(staircase(as.list(assays(miniACC))), "rows", class = "sstack_error")
})

test_that("predictions come in the container's order, which an unnamed outcome has too", {
  is_male <- miniACC$gender == "male"
  miniACC$height <- 170 + 10 * is_male + 6 * sin(1:92)
  fit <- small_auto(as_views(miniACC, features = "height")[c("RPPAArray", "sample_data")], is_male)
  predicted <- predict(fit, miniACC)
  expect_named(predicted, rownames(colData(miniACC)))
  expect_gt(mean(predicted == is_male), 0.8)
  expect_named(predict(fit, miniACC[, 3:1]), rownames(colData(miniACC[, 3:1])))
})

test_that("sample data are features only where they are named", {
  expect_error(small_auto(Surv(days_to_death, vital_status) ~ ., miniACC), "last follow-up")
  miniACC$days <- pmax(miniACC$days_to_death, miniACC$days_to_last_followup, na.rm = TRUE)
  fit <- small_auto(Surv(days, vital_status) ~ . - gistict + gender, miniACC)
  expect_equal(fit$views, c(setdiff(names(miniACC), "gistict"), "sample_data"))
  expect_equal(nobs(fit), 92)
  expect_length(predict(load_model(save_model(fit, tempfile())), miniACC), 92)
  expect_equal(small_auto(miniACC, "gender")$views, names(miniACC))
  expect_error(small_auto(miniACC, "Gender"), "no column of the data. Similar names: 'gender'")
})

test_that("replicates are averaged with a warning, or the first is taken", {
  values <- rbind(g1 = c(a1 = 1, b1 = 5, a2 = 3), g2 = c(NA, 6, 8))
  map <- data.frame(
    assay = factor("rna"), primary = c("A", "A", "B"), colname = c("a2", "a1", "b1")
  )
  x <- MultiAssayExperiment(list(rna = values), data.frame(age = 1:2, row.names = c("A", "B")), map)
  expect_warning(
    views <- as_views(x), "'rna' has several columns for 1 patient", class = "sstack_warning"
  )
  expect_equal(views$rna, rbind(A = c(g1 = 2, g2 = 8), B = c(5, 6)))
  expect_equal(as_views(x, replicates = "mean"), views)
  expect_equal(as_views(x, replicates = "first")$rna["A", ], c(g1 = 1, g2 = NA))
})

test_that("a SummarizedExperiment, a subclass and an ExpressionSet fit as their table does", {
  x <- experiment(study$X$rna)
  expected <- predict(small_auto(study$X["rna"]), study$X["rna"])
  set <- Biobase::ExpressionSet(assay(x), Biobase::AnnotatedDataFrame(sample_data))
  for (one in list(x, as(x, "RangedSummarizedExperiment"), set)) {
    expect_equal(predict(small_auto(one, "y"), one), expected)
  }
  expect_equal(as_views(x, assay = "doubled")$doubled, 2 * as.matrix(study$X$rna))
  expect_error(as_views(x, assay = "logcounts"), "one of 'counts', 'doubled'")
  assay(x) <- Matrix::Matrix(assay(x), sparse = TRUE)
  expect_equal(as_views(x)$counts, as.matrix(study$X$rna))
})

test_that("phyloseq gives the same in either orientation", {
  counts <- round(10 * exp(as.matrix(study$all)))
  samples <- phyloseq::sample_data(sample_data[80:1, ])
  by_row <- phyloseq::phyloseq(phyloseq::otu_table(t(counts), taxa_are_rows = TRUE), samples)
  by_column <- phyloseq::phyloseq(phyloseq::otu_table(counts, taxa_are_rows = FALSE), samples)
  expect_equal(as_views(by_row)$taxa, counts)
  expect_equal(as_views(phyloseq::otu_table(by_column))$taxa, counts)
  expected <- predict(small_auto(list(taxa = counts), droplevels(study$classes)), list(taxa = counts))
  expect_equal(predict(small_auto(class ~ ., by_row), by_column), expected)
})

test_that("a list mixes containers with tables, and merges their sample data", {
  other <- transform(sample_data, site = "c", age = ifelse(age > 70, NA, age))
  X <- list(rna = experiment(study$X$rna), protein = experiment(study$X$protein, other))
  expect_named(attr(as_views(X), "sample_data"), c("y", "class", "age", "rna.site", "protein.site"))
  expected <- predict(small_auto(), study$X)
  expect_equal(predict(small_auto(y ~ ., X), X), expected)
  X$protein <- DataFrame(study$X$protein)
  expect_equal(predict(small_auto(X, "y"), X), expected)
  expect_named(
    as_views(list(miniACC, clinic = colData(miniACC)["gender"])), c(names(miniACC), "clinic")
  )
})

test_that("a DataFrame keeps its names and its run-length columns", {
  x <- DataFrame(
    `IL-6` = c(1, NA), site = Rle(c("a", "a")), row.names = c("A", "B"), check.names = FALSE
  )
  read <- as_python_reads(x)
  expect_equal(dimnames(read), dimnames(x))
  expect_equal(as.character(read$site), c("a", "a"))
})

test_that("groups, by and adjust name sample data", {
  x <- experiment(study$X$rna, cbind(sample_data, patient = rep(1:40, 2)))
  scores <- compare_models(y ~ ., x, "linear", groups = "patient", by = "site", cv = 2, repeats = 1)
  folds <- with(subset(scores$predictions, model == "linear"), fold[match(names(study$y), sample)])
  expect_equal(folds[1:40], folds[41:80])
  expect_setequal(scores$by_level$level, c("a", "b"))
  found <- biomarkers(x, "y", adjust = c("age", "site"), panel_size = 0, seed = 1)
  expect_equal(found$found$feature[1], "g1")
  expect_setequal(found$table$feature, names(study$X$rna))
})

test_that("Sstack's functions take containers", {
  x <- MultiAssayExperiment(lapply(study$X, t), sample_data)
  fit <- BSstack(T = 5, iter = 3, ECHO = FALSE, Y = study$y, Xn = x, seed = 1)
  expect_equal(predict(fit, x[, 1:60]), predict(small_stack(), study$all[1:60, ]))
})

test_that("a model takes the assay that it was fitted on", {
  rna <- experiment(study$X$rna)
  both <- MultiAssayExperiment(list(rna = rna, protein = experiment(study$X$protein)), sample_data)
  for (x in list(both, rna, list(rna = rna), list(rna, rna[, 1:5]))) {
    chosen <- as_views(x, assay = "doubled")
    fit <- load_model(save_model(small_auto(chosen), tempfile()))
    expect_equal(predict(fit, x), predict(fit, chosen))
    expect_equal(validate(fit, x, study$y)$predictions, validate(fit, chosen, study$y)$predictions)
    expect_error(predict(fit, as_views(x)), "'doubled'.*'counts'|'counts'.*'doubled'")
  }
  fit <- small_auto(as_views(both, assay = c(protein = 2)))
  expect_equal(predict(fit, both), predict(fit, as_views(both, assay = c(protein = "doubled"))))

  fit <- small_auto(list(rna = rna))
  reordered <- renamed <- rna
  assays(reordered) <- assays(rna)[2:1]
  assayNames(renamed) <- c("raw", "twice")
  expected <- predict(fit, list(rna = rna))
  expect_equal(predict(fit, list(rna = reordered)), expected)
  expect_error(predict(fit, list(rna = renamed)), "fitted on the assay 'counts'")
  expect_equal(predict(fit, as_views(list(rna = renamed), assay = "raw")), expected)
})

test_that("assay is an argument of every function that takes a container", {
  x <- experiment(study$X$rna)
  chosen <- as_views(x, assay = "doubled")
  fit <- small_auto(y ~ ., x, assay = "doubled")
  expect_equal(predict(fit, x), predict(small_auto(y ~ ., chosen), chosen))
  expect_equal(biomarkers(y ~ ., x, assay = 2, panel_size = 0)$table$view[1], "doubled")
  expect_named(staircase(x, assay = "doubled")$blocks, "doubled")
  fit <- small_auto(y ~ ., list(rna = x), assay = "doubled")
  renamed <- list(rna = `assayNames<-`(x, value = c("raw", "twice")))
  expect_equal(predict(fit, renamed, assay = "twice"), predict(fit, list(rna = x)))
  expect_equal(explain(fit, renamed, assay = "twice")$prediction, predict(fit, list(rna = x)))
  expected <- validate(fit, list(rna = x))$predictions
  expect_equal(validate(fit, renamed, assay = 2)$predictions, expected)
  expect_error(small_auto(y ~ ., list(rna = x), assay = c(dna = 2)), "'dna'")
})

test_that("a patient's prediction does not depend on whether the others have an experiment", {
  X <- list(rna = study$X$rna, lab = study$all[study$y > 0, 4:6])
  x <- MultiAssayExperiment(lapply(X, t), sample_data)
  fit <- suppressWarnings(small_auto(y ~ ., x))
  unmeasured <- names(which(study$y <= 0))
  expected <- predict(fit, x)[unmeasured]
  expect_equal(predict(fit, x[, unmeasured, drop = FALSE]), expected)
  expect_gt(mean(predict(fit, as_views(x)["rna"])[unmeasured] - expected), 0.2)
  expect_equal(small_auto(y ~ ., x[, unmeasured, drop = FALSE])$views, "rna")
})

test_that("taxa are named from the taxonomy, and pruned ones can be taken as zero", {
  counts <- round(10 * exp(as.matrix(study$all)))
  colnames(counts) <- 101:106
  counts[41:80, "106"] <- 0
  ranks <- cbind(
    Family = "f__Bacteroidaceae",
    Genus = c("g__Bacteroides", "g__", NA, "Prevotella", "uncultured", "A"),
    Species = c("s__fragilis", "s__", NA, "Prevotella copri", NA, NA)
  )
  rownames(ranks) <- colnames(counts)
  x <- phyloseq::phyloseq(
    phyloseq::otu_table(counts, FALSE), phyloseq::tax_table(ranks),
    phyloseq::sample_data(sample_data)
  )
  found <- biomarkers(y ~ ., x, transform = "log", panel_size = 0)
  expect_equal(found$table$taxon[order(found$table$feature)], c(
    "Bacteroides fragilis", "Bacteroidaceae", "Bacteroidaceae", "Prevotella copri",
    "Bacteroidaceae", "A"
  ))
  expect_output(print(found), "101 +Bacteroides fragilis")
  fit <- small_auto(y ~ ., x)
  labels <- list(
    row_labels(found), row_labels(explain(fit, x)),
    row_labels(view_importance(fit, x, n_repeats = 1), "features")
  )
  for (shown in labels) expect_match(shown, "^Bacteroides fragilis \\(.*101\\)", all = FALSE)
  path <- report(formula = y ~ ., data = x, tempfile(fileext = ".html"), cv = 2, repeats = 1)
  expect_match(readLines(path, warn = FALSE), "Bacteroides fragilis \\(101\\)", all = FALSE)

  whole <- phyloseq::prune_samples(names(study$y)[41:80], x)
  pruned <- phyloseq::prune_taxa(phyloseq::taxa_sums(whole) > 0, whole)
  expect_error(predict(fit, pruned), "absent_features = \"zero\"")
  expect_equal(predict(fit, pruned, absent_features = "zero"), predict(fit, whole))
  expect_equal(
    validate(fit, pruned, absent_features = "zero")$predictions, validate(fit, whole)$predictions
  )
})

test_that("a panel takes its covariates from a new container's sample data", {
  x <- experiment(study$X$rna, cbind(sample_data, p1 = study$all$p1))
  panel <- biomarkers(y ~ ., x[, 1:50], adjust = "p1", seed = 1)$panel_model
  expect_equal(predict(panel, x), study$y, tolerance = 0.1)
  clinical <- small_auto(y ~ p1, as.data.frame(colData(x))[1:50, ])
  scores <- validate(list(panel = panel, clinical = clinical), x[, 51:80])
  expect_lt(subset(scores$tests, metric == "mse")$high, 0)
})
