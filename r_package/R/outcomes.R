# R's outcomes as Python's.

# Returns the outcome as a table, its task, and its classes in R's order if it has any.
as_outcome <- function(y, id, where = "y") {
  if (inherits(y, "sstack_views") && length(y) == 1) y <- y[[1]]
  is_nameless <- is.null(dim(y))
  if (inherits(y, "Surv")) y <- new_table(list(value = y), rownames(y), nrow(y))
  columns <- lapply(columns_of(y, where), plain_column)
  ids <- columns_of(y, where)[intersect(id, names(columns))]
  columns[id] <- NULL
  values <- if (length(columns) == 1) columns[[1]]
  if (inherits(values, "Surv")) {
    columns <- times_and_events(values)
    y <- new_table(c(ids, columns), row_ids(y), NROW(y))
  }
  is_surv <- any(vapply(columns, function(x) isTRUE(attr(x, "is_surv_time")), NA))
  read <- function(y) bridge()$outcome(as_table(y, id, where), is_nameless, is_surv)
  if (length(columns) > 1) {
    # Python tells a time and an event from a table of outcomes.
    worded <- read(with_words(y, id))
    task <- if (is_surv) "survival" else call_python(bridge()$task_of, list(worded))
    return(list(table = if (task == "survival") worded else read(y), task = task))
  }
  if (is.logical(values)) y <- with_text_for_logicals(y)
  classes <- if (is.logical(values) || holds_text(values)) levels(as.factor(values))
  task <- if (is.null(classes)) "regression" else "classification"
  list(table = read(y), task = task, classes = classes[!is.na(classes)])
}

# As numbers, TRUE and SPSS's "1: Dead" would no longer say what they mean.
with_words <- function(y, id) {
  if (!is.data.frame(y)) {
    return(y)
  }
  columns <- Map(as.list(y), names(y), f = function(column, name) {
    labels <- attr(column, "labels", exact = TRUE)
    values <- plain_column(column)
    if (name %in% id || is.null(labels) || !any(values %in% labels) || !is_status(values)) {
      return(column)
    }
    words <- names(labels)[match(values, labels)]
    ifelse(is.na(words), as.character(values), paste0(values, ": ", words))
  })
  with_text_for_logicals(new_table(columns, row_ids(y), nrow(y)))
}

is_status <- function(values) length(unique(values[!is.na(values)])) <= 3

# The arguments of a call of Surv(time, event), or NULL for any other expression.
surv_arguments <- function(expression) {
  if (!is_call_to(expression, c("Surv", "survival::Surv"))) {
    return(NULL)
  }
  given <- as.list(match.call(function(time, time2, event, type, origin) NULL, expression))[-1]
  if (identical(given[["type"]], "right")) given$type <- NULL
  if (length(given) == 2 && names(given)[1] == "time" && names(given)[2] %in% c("time2", "event")) {
    stats::setNames(given, vapply(given, deparse1, ""))
  }
}

# Surv() would guess the coding from each cohort alone, so Python gets its arguments as they are.
surv_table <- function(columns) {
  if (length(columns[[1]]) != length(columns[[2]])) {
    refuse("The time and the event of Surv() differ in length.")
  }
  if (inherits(columns[[1]], "difftime")) columns[[1]] <- as.numeric(columns[[1]])
  attr(columns[[1]], "is_surv_time") <- TRUE
  new_table(columns, NULL, length(columns[[1]]))
}

# `Surv(d$time, d$CNSR)` has lost the name which says that 1 is no event; its `call` still has it.
check_event_name <- function(surv, call) {
  event <- surv_arguments(call)[[2]]
  if (is_call_to(event, c("$", "[["))) event <- event[[3]]
  if ((is.name(event) || is.character(event)) && attr(surv, "type") == "right") {
    columns <- stats::setNames(columns_of(unclass(surv), "y"), c("time", as.character(event)))
    y <- bridge()$outcome(as_table(surv_table(columns), NULL, "y"), FALSE, TRUE)
    call_python(bridge()$check_survival, list(y))
  }
}

times_and_events <- function(surv) {
  switch(attr(surv, "type"),
    right = {
      status <- unname(unclass(surv)[, 2])
      # Surv() makes events of a cohort that is all 1, though among 1 and 2 that is censoring.
      if (0 %in% status) status <- c("censored", "event")[status + 1]
      as.list(surv_table(list(time = unname(unclass(surv)[, 1]), status = status)))
    },
    counting = refuse(
      "The outcome has start and stop times. Delayed entry and covariates that change over time ",
      "are not supported; give Surv(time, event), with the time counted from the sampling."
    ),
    mright = ,
    mcounting = refuse(
      "The event is a factor, which Surv() reads as competing risks, and those are not supported. ",
      "For the hazard of one cause, give Surv(time, event == \"", attr(surv, "states")[1], "\")."
    ),
    refuse("Only right censoring is supported; the outcome has type '", attr(surv, "type"), "'.")
  )
}

with_text_for_logicals <- function(y) {
  if (is.data.frame(y)) {
    y[] <- lapply(y, function(column) if (is.logical(column)) as.character(column) else column)
  } else if (is.logical(y)) {
    y[] <- as.character(y)
  }
  y
}
