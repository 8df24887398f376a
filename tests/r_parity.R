# The R half of test_r_package.py's comparison. It runs in the folder that holds the study.
library(sstackpy)

read <- function(name) read.csv(paste0(name, ".csv"), row.names = 1, na.strings = "")
X <- sapply(c("rna", "protein", "clinic"), read, simplify = FALSE)
y <- read("y")
classes <- setNames(factor(ifelse(y[[1]] > 0, "high", "low"), c("low", "high")), rownames(y))
tables <- list(X$rna, X$clinic)

fits <- list(
  regressor = AutoStack(X, y, n_estimators = 10, seed = 7),
  classifier = AutoStack(X, classes, n_estimators = 10, seed = 7),
  boosting = irBoostSH(X, classes, n_estimators = 6, n_trees = 10, seed = 7),
  multiview = MultiViewStack(X[c("protein", "clinic")], classes, cv = 2, seed = 7),
  stack = BSstack(T = 5, iter = 3, Xn = tables, Y = y, seed = 7),
  l_stack = BSLStack(T = 5, iter = 3, Xn = tables, Y = y, seed = 7)
)

predictions <- function(fit) {
  if (!inherits(fit, "sstack_fit")) {
    BSstack_predict(fit, cbind(X$rna[rownames(X$clinic), ], X$clinic))
  } else if (is.null(fit$classes)) {
    predict(fit, X)
  } else {
    predict(fit, X[fit$views], type = "prob")[, c("high", "low")]
  }
}
write_numbers <- function(values, name) writeBin(as.vector(values), paste0(name, ".bin"))

for (name in names(fits)) {
  write_numbers(predictions(fits[[name]]), paste0(name, "-fitted"))
  write_numbers(predictions(load_model(paste0(name, "-python.sstack"))), paste0(name, "-loaded"))
  save_model(fits[[name]], paste0(name, "-r.sstack"))
}
write_numbers(compare_models(X, y, "linear", cv = 2, repeats = 1, seed = 7)$table$value, "compare")
write_numbers(view_importance(fits$regressor, X, y, seed = 7)$views$importance, "importance")
