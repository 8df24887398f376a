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
