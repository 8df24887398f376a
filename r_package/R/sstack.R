# The functions of CRAN's Sstack, with its argument lists and the shapes of its results.

#' Bootstrap stacking, called as in Sstack
#'
#' Grows a regression forest on each table and weighs the forests by bootstrap. `BSstack` stacks
#' vertically if the tables that hold every feature have more samples than all tables share, and
#' otherwise horizontally. `BSLStack` forms the staircase of the tables and stacks it in an L. The
#' vignette "Moving from Sstack" lists the differences from that package.
#'
#' @param T Trees in each forest.
#' @param mtry,nodesize Features tried at a cut (a third by default), and the most draws that a
#'   node holds without being split. One value, or one for each member.
#' @param iter Bootstrap resamples.
#' @param CV `NA`, a number of folds, or a number below 2 for leave-one-out.
#' @param Xn,X1,X2 The tables, as a list or one by one, with sample ids as row names. The same
#'   column name in two tables is one feature. Any may be a container; see [as_views()].
#' @param ECHO Whether to print the size of the overlap and, in a console, the progress.
#' @param Y The outcome: a one-column table or a named vector.
#' @param Cf Ids of the samples to fit the weights on; by default those in every table.
#' @param Xfull Full records to fit the weights on; by default the tables with every feature.
#' @param ... Further tables, unnamed or as `X3`, `X4` and so on; and `id`, `seed` and `n_jobs` as
#'   for [AutoStack()].
#' @param BSmodel,object A result of `BSstack` or `BSLStack`; `BSmodel` may be its first item.
#' @param Xi,newdata New samples, with every member's features.
#' @return `BSstack` and `BSLStack` return a list:
#'   \item{BSmodel}{`w`, the weights with the intercept first; `RFn`, the forests, which have a
#'     [`predict`][predict.sstack_fit] method; and `fNames`, their features.}
#'   \item{Overlap}{The samples that the weights were fitted on: their table if `BSstack` stacked
#'     vertically, and otherwise their ids.}
#'   \item{mae, corr}{With `CV`: the error and correlation of each member, then of the stack.}
#'   \item{wl}{With `CV`: a row of weights for each fold.}
#'   \item{Pred, Act}{With `CV`: held-out predictions and outcomes, in `Overlap`'s order. `fitted`
#'     and `residuals` give the stack's.}
#'   \item{folds}{With k-fold `CV`: each sample's fold.}
#'
#'   `BSHorizontalStack` and `BSVerticalStack` return the weights alone. `BSstack_predict` returns
#'   a matrix with a row for each row of `Xi`, a column for each member, and the stack last.
#'   `predict` returns that last column, named by sample id.
#' @examples
#' study <- example_views("diabetes", complete = TRUE)
#' everything <- do.call(cbind, unname(study$X))
#' set.seed(1)
#' fit <- BSstack(T = 25, iter = 10, Y = study$y,
#'                X1 = everything[1:350, 1:4], X2 = everything[200:350, 5:10])
#' fit$BSmodel$w
#' colMeans(abs(BSstack_predict(fit[[1]], everything[351:442, ]) - study$y[351:442]))
#' predict(fit, everything[351:353, ])
#' @export
BSstack <- function(T = 50, mtry = NULL, nodesize = 5, iter = 25, CV = NA, Xn = NULL,
                    ECHO = TRUE, Y, X1, X2, ...) {
  settings <- list(T = T, mtry = mtry, nodesize = nodesize, iter = iter, CV = CV, ECHO = ECHO)
  call_stack("BSstack", settings, Xn, Y, X1, X2, list(...))
}

#' @rdname BSstack
#' @export
BSLStack <- function(T = 50, mtry = NULL, nodesize = 5, iter = 25, CV = NA, Xn = NULL,
                     ECHO = TRUE, Y, X1, X2, ...) {
  settings <- list(T = T, mtry = mtry, nodesize = nodesize, iter = iter, CV = CV, ECHO = ECHO)
  call_stack("BSLStack", settings, Xn, Y, X1, X2, list(...))
}

#' @rdname BSstack
#' @export
BSHorizontalStack <- function(T = 100, mtry = NA, nodesize = 5, iter = 100, Xn = NULL,
                              ECHO = TRUE, Cf = NULL, Y, X1, X2, ...) {
  settings <- list(T = T, mtry = mtry, nodesize = nodesize, iter = iter, ECHO = ECHO, Cf = Cf)
  call_stack("BSHorizontalStack", settings, Xn, Y, X1, X2, list(...))
}

#' @rdname BSstack
#' @export
BSVerticalStack <- function(T = 50, mtry = NULL, nodesize = 5, iter = 25, ECHO = TRUE, Y,
                            Xfull = NULL, Xn = NULL, X1, X2, ...) {
  settings <- list(T = T, mtry = mtry, nodesize = nodesize, iter = iter, ECHO = ECHO)
  call_stack("BSVerticalStack", settings, Xn, Y, X1, X2, list(..., Xfull = Xfull))
}

#' @rdname BSstack
#' @export
BSstack_predict <- function(BSmodel, Xi) unname(as.matrix(predict_stack(BSmodel, Xi, "Xi")))

#' @rdname BSstack
#' @export
predict.sstack_stack <- function(object, newdata, ...) {
  named_column(rev(predict_stack(object, newdata, "newdata", ...)))
}

predict_stack <- function(fit, X, where, id = NULL) {
  model <- as_stack_model(if (is_stack(fit)) fit$BSmodel else fit)
  arguments <- list(model, as_features(as_databases(X), id, where))
  call_python(python_package()$BSstack_predict, arguments, renamed = c(X = where))
}

# A gene that two experiments of one container measure is two features.
as_databases <- function(X) {
  X <- as_views(X)
  if (!inherits(X, "sstack_views")) {
    return(X)
  }
  unname(Filter(NROW, if (length(X) > 1) with_view_prefixes(X) else c(X)))
}

#' @export
print.sstack_stack <- function(x, ...) {
  print(x[names(x)], ...)
  invisible(x)
}

#' @export
coef.sstack_stack <- function(object, ...) object$BSmodel$w

#' @export
fitted.sstack_stack <- function(object, ...) held_out_of_stack(object, object$Pred)

#' @export
residuals.sstack_stack <- function(object, ...) held_out_of_stack(object, object$Act - object$Pred)

held_out_of_stack <- function(fit, values) {
  if (is.null(fit$Pred)) refuse("This result has no held-out predictions; fit it with CV = 5.")
  stats::setNames(values[, ncol(values)], rownames(fit$Overlap) %or% fit$Overlap)
}

call_stack <- function(name, settings, Xn, Y, X1, X2, further) {
  if (missing(Y)) refuse("Y is missing; give the outcome, with the sample ids as its row names.")
  id <- further[["id"]]
  settings$seed <- as_seed(further[["seed"]])
  settings$n_jobs <- further[["n_jobs"]]

  tables <- c(list(X1 = if (!missing(X1)) X1, X2 = if (!missing(X2)) X2), number_tables(further))
  tables <- Filter(Negate(is.null), tables[!names(tables) %in% c("id", "seed", "n_jobs")])
  if (length(unknown <- grep("^X([0-9]+|full)$", names(tables), value = TRUE, invert = TRUE))) {
    refuse("Unknown argument '", unknown[1], "'; ... takes X3, X4 and so on, id, seed and n_jobs.")
  }
  for (where in names(tables)) tables[[where]] <- as_table(tables[[where]], id, where)
  tables$Y <- as_table(Y, id, "Y")
  if (!is.null(Xn)) {
    Xn <- as_databases(Xn)
    if (!is_list_of_tables(Xn)) {
      refuse("Xn must be a list of tables; got ", class(Xn)[1], ".")
    }
    # With names the tables would be views, which share no features.
    tables$Xn <- as_features(unname(Xn), id, "Xn")
  }
  call_python(python_package()[[name]], settings = c(settings, tables))
}

# Tables without a name follow X1, X2 and any that have one.
number_tables <- function(further) {
  labels <- if (is.null(names(further))) character(length(further)) else names(further)
  free <- setdiff(paste0("X", seq_along(further) + 2), labels)
  labels[!nzchar(labels)] <- free[seq_len(sum(!nzchar(labels)))]
  stats::setNames(further, labels)
}

is_stack <- function(x) is.list(x) && "BSmodel" %in% names(x)

as_stack_model <- function(BSmodel) {
  if (!is.list(BSmodel) || !all(c("w", "RFn") %in% names(BSmodel))) {
    refuse("BSmodel must be a result of BSstack, or its first item; got ", class(BSmodel)[1], ".")
  }
  if (length(BSmodel$w) != length(BSmodel$RFn) + 1) {
    refuse(
      "BSmodel$w must hold an intercept and a weight for each of the ", length(BSmodel$RFn),
      " forests in RFn; got ", length(BSmodel$w), " values."
    )
  }
  list(
    w = as.array(as.double(BSmodel$w)),
    RFn = lapply(unname(BSmodel$RFn), as_model, "Each item of RFn"),
    fNames = lapply(unname(BSmodel$fNames), as_names)
  )
}
