library(generics, include.only = c("tidy", "glance", "augment"))

# Two views on 80 and 60 samples. The outcome is the sum of their first columns.
study <- local({
  set.seed(1)
  ids <- paste0("S", 1:80)
  view <- function(names) as.data.frame(matrix(rnorm(240), 80, dimnames = list(ids, names)))
  rna <- view(c("g1", "g2", "g3"))
  protein <- view(c("p1", "p2", "p3"))
  y <- setNames(rna$g1 + protein$p1, ids)
  list(
    X = list(rna = rna, protein = protein[1:60, ]), all = cbind(rna, protein), y = y,
    classes = factor(ifelse(y > 0, "high", "low"), c("low", "unseen", "high"))
  )
})

small_auto <- function(X = study$X, y = study$y, ...) {
  AutoStack(X, y, n_estimators = 10, seed = 1, ...)
}

small_stack <- function(..., X1 = study$X$rna, X2 = study$X$protein, Y = study$y, T = 5) {
  BSstack(T = T, iter = 3, ECHO = FALSE, Y = Y, X1 = X1, X2 = X2, seed = 1, ...)
}

# The table as the Python package understands it, back in R.
as_python_reads <- function(x, id = NULL) {
  call_python(python_package()$merge_tables, list(list(as_table(x, id, "x"))))
}

# The study as one table, with an outcome of each kind.
cohort <- local({
  set.seed(2)
  table <- study$all
  table[61:80, 4:6] <- NA
  names(table) <- paste0(rep(c("rna", "protein"), each = 3), "::", names(table))
  death <- rexp(80, exp(study$y))
  end <- rexp(80, 0.3)
  cbind(
    table,
    y = study$y,
    days = pmin(death, end),
    dead = death < end,
    class = droplevels(study$classes)
  )
})

expect_draws <- function(x, ...) {
  pdf(NULL)
  on.exit(dev.off())
  expect_no_warning(expect_invisible(plot(x, ..., main = "Title")))
}

# What a plot's layers of one kind draw, such as "GeomRect".
drawn <- function(geom, x, ...) {
  figure <- ggplot2::autoplot(x, ...)
  at <- which(vapply(figure$layers, function(layer) inherits(layer$geom, geom), NA))
  ggplot2::layer_data(figure, at[1])
}

row_labels <- function(x, ...) ggplot2::autoplot(x, ...)$scales$get_scales("y")$labels
