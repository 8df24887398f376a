# The functions of CRAN's Sstack, with its argument lists and the shapes of its results.

BSstack <- function(T = 50, mtry = NULL, nodesize = 5, iter = 25, CV = NA, Xn = NULL,
                    ECHO = TRUE, Y, X1, X2, ...) {
  settings <- list(T = T, mtry = mtry, nodesize = nodesize, iter = iter, CV = CV, ECHO = ECHO)
  call_stack("BSstack", settings, Xn, Y, X1, X2, list(...))
}

BSLStack <- function(T = 50, mtry = NULL, nodesize = 5, iter = 25, CV = NA, Xn = NULL,
                     ECHO = TRUE, Y, X1, X2, ...) {
  settings <- list(T = T, mtry = mtry, nodesize = nodesize, iter = iter, CV = CV, ECHO = ECHO)
  call_stack("BSLStack", settings, Xn, Y, X1, X2, list(...))
}

BSHorizontalStack <- function(T = 100, mtry = NA, nodesize = 5, iter = 100, Xn = NULL,
                              ECHO = TRUE, Cf = NULL, Y, X1, X2, ...) {
  settings <- list(T = T, mtry = mtry, nodesize = nodesize, iter = iter, ECHO = ECHO, Cf = Cf)
  call_stack("BSHorizontalStack", settings, Xn, Y, X1, X2, list(...))
}

BSVerticalStack <- function(T = 50, mtry = NULL, nodesize = 5, iter = 25, ECHO = TRUE, Y,
                            Xfull = NULL, Xn = NULL, X1, X2, ...) {
  settings <- list(T = T, mtry = mtry, nodesize = nodesize, iter = iter, ECHO = ECHO)
  call_stack("BSVerticalStack", settings, Xn, Y, X1, X2, list(..., Xfull = Xfull))
}

BSstack_predict <- function(BSmodel, Xi) {
  if (is_stack(BSmodel)) BSmodel <- BSmodel$BSmodel
  predicted <- call_python(
    python_package()$BSstack_predict,
    list(as_stack_model(BSmodel), as_features(Xi, where = "Xi")),
    renamed = c(X = "Xi")
  )
  unname(as.matrix(predicted))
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
    if (!is.list(Xn) || is.data.frame(Xn)) {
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
