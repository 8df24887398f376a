test_that("the argument lists are Sstack's", {
  expect_equal(formals(BSstack), as.pairlist(alist(
    T = 50, mtry = NULL, nodesize = 5, iter = 25, CV = NA, Xn = NULL, ECHO = TRUE,
    Y = , X1 = , X2 = , ... =
  )))
  expect_equal(formals(BSLStack), formals(BSstack))
  expect_equal(formals(BSHorizontalStack), as.pairlist(alist(
    T = 100, mtry = NA, nodesize = 5, iter = 100, Xn = NULL, ECHO = TRUE, Cf = NULL,
    Y = , X1 = , X2 = , ... =
  )))
  expect_equal(formals(BSVerticalStack), as.pairlist(alist(
    T = 50, mtry = NULL, nodesize = 5, iter = 25, ECHO = TRUE, Y = , Xfull = NULL, Xn = NULL,
    X1 = , X2 = , ... =
  )))
  expect_named(formals(BSstack_predict), c("BSmodel", "Xi"))
})

test_that("results are plain lists, vectors and matrices", {
  fit <- small_stack(CV = 3)
  expect_named(fit, c("BSmodel", "Overlap", "mae", "corr", "wl", "Pred", "Act", "folds"))
  expect_named(fit[[1]], c("w", "RFn", "fNames"))
  expect_identical(fit$Overlap, paste0("S", 1:60))
  expect_identical(fit$BSmodel$fNames, unname(lapply(study$X, names)))
  expect_identical(sort(fit$folds), rep(1:3, each = 20))
  expect_equal(fit$BSmodel$w, colMeans(fit$wl))
  expect_equal(fit$Act, matrix(study$y[1:60], 60, 3))
  expect_equal(fit$mae, colMeans(abs(fit$Pred - fit$Act)))
})

test_that("prediction uses the weights in the list that it is given", {
  fit <- small_stack()
  predicted <- BSstack_predict(fit, study$all)
  expect_equal(attributes(predicted), list(dim = c(80, 3)))
  expect_equal(predicted[, 3], drop(cbind(1, predicted[, 1:2]) %*% fit$BSmodel$w))
  member <- predict(fit$BSmodel$RFn[[2]], study$all)
  expect_equal(member, setNames(predicted[, 2], rownames(study$all)))
  fit$BSmodel$w <- c(10, 0, 2)
  expect_equal(BSstack_predict(fit[[1]], study$all[5, ])[, 3], 10 + 2 * predicted[5, 2])
  fit$BSmodel$w <- c(0, 1)
  expect_error(BSstack_predict(fit, study$all), "got 2 values")
})

test_that("tables come by name, by position or in a list, whose names do not matter", {
  tables <- list(a = study$all[1:2], b = study$all[2:4], c = study$all[1:60, 5:6])
  weights <- function(...) {
    BSstack(5, NULL, 5, 3, NA, ECHO = FALSE, Y = study$y, seed = 1, ...)$BSmodel$w
  }
  expected <- weights(X1 = tables$a, X2 = tables$b, X3 = tables$c)
  expect_length(expected, 4)
  expect_identical(weights(Xn = tables), expected)
  expect_identical(weights(Xn = NULL, tables$a, tables$b, tables$c), expected)
  expect_error(small_stack(ntree = 3), "Unknown argument 'ntree'")
})

test_that("a vertical stack returns its full records, and the weight functions agree with BSstack", {
  weights <- function(f, ...) f(T = 5, iter = 3, ECHO = FALSE, Y = study$y, seed = 1, ...)
  narrow <- study$all[1:40, 1:3]
  full <- study$all[41:80, ]
  vertical <- small_stack(X1 = narrow, X2 = full)
  expect_equal(vertical$Overlap, full)
  expect_equal(weights(BSVerticalStack, X1 = narrow, X2 = full, Xfull = full), vertical$BSmodel$w)
  expect_equal(
    weights(BSHorizontalStack, Xn = study$X, Cf = paste0("S", 1:60), nodesize = c(5, 5)),
    small_stack()$BSmodel$w
  )
})

test_that("a script with a cluster, in the manner of Sstack's help page, runs", {
  skip_if_not_installed("doParallel")
  suppressPackageStartupMessages(library(doParallel))
  cl <- makeCluster(1)
  registerDoParallel(cl)
  on.exit(stopCluster(cl))
  expect_output(
    fit <- BSstack(T = 25, iter = 5, Y = data.frame(study$y), X1 = study$X[[1]], X2 = study$X[[2]]),
    "60 samples overlap"
  )
  expect_gt(cor(BSstack_predict(fit[[1]], study$all[61:80, ])[, 3], study$y[61:80]), 0.7)
})
