# Learners that depend on their training rows alone, and a way to run Sstack on them.

least_squares <- function(x, y, ...) {
  fit <- stats::lm.fit(cbind(1, as.matrix(x)), as.numeric(unlist(y)))
  structure(list(b = fit$coefficients, columns = colnames(x)), class = "least_squares")
}

registerS3method("predict", "least_squares", function(object, newdata, ...) {
  drop(cbind(1, as.matrix(newdata[, object$columns, drop = FALSE])) %*% object$b)
}, envir = asNamespace("stats"))

fixed_forest <- function(x, y, ...) {
  stream <- get(".Random.seed", globalenv())
  on.exit(assign(".Random.seed", stream, globalenv()))
  y <- as.numeric(unlist(y))
  rows <- do.call(order, c(list(y), unname(as.list(x))))
  set.seed(1)
  randomForest::randomForest(x[rows, , drop = FALSE], y[rows], ntree = 10)
}

run_sstack <- function(name, arguments, seed, learner = NULL) {
  if (!is.null(learner)) {
    imports <- parent.env(asNamespace("Sstack"))
    original <- imports$randomForest
    unlockBinding("randomForest", imports)
    imports$randomForest <- learner
    on.exit(imports$randomForest <- original)
  }
  foreach::registerDoSEQ()
  set.seed(seed)
  call <- getExportedValue("Sstack", name)
  suppressWarnings(suppressMessages(do.call(call, c(arguments, ECHO = FALSE))))
}

# The leaf of each training row in one tree that sees every row and tries every feature.
tree_leaves <- function(x, y, nodesize) {
  tree <- randomForest::randomForest(
    x, y, ntree = 1, mtry = ncol(x), replace = FALSE, sampsize = nrow(x), nodesize = nodesize
  )
  as.vector(attr(predict(tree, x, nodes = TRUE), "nodes"))
}
