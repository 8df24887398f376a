# What each plot shows. drawing.R draws it in base graphics, and autoplot.R with ggplot2.

#' Plots of fits and results
#'
#' `plot()` draws in base graphics, and [ggplot2::autoplot()] returns the same figure as a ggplot.
#'
#' | `x` | `what`, the default first | Further arguments |
#' |---|---|---|
#' | a fit | the shares of its `"views"`; the weights of its `"members"` | |
#' | | survival `"curves"` of some samples | `newdata` |
#' | [staircase()] | | |
#' | [compare_models()], [validate()] | `"scores"` | `metric` |
#' | | `"calibration"` | `model`, `time` |
#' | | Kaplan-Meier curves of `"risk_groups"` | `model`, `n_groups` |
#' | [view_importance()] | `"views"`; `"features"` | `top` |
#' | [biomarkers()] | | `top` |
#' | [view_value()] | `"gains"`; learning `"curves"` | `view` |
#' | [explain()] | | `sample`, without which it shows mean sizes; `top` |
#'
#' @param x,object A fit or a result.
#' @param ... Arguments from the table. `plot` hands any others, such as `main`, to
#'   [plot.default()].
#' @return `plot` returns `x` invisibly, and `autoplot` a ggplot.
#' @examples
#' study <- example_views("breast_cancer")
#' scores <- compare_models(study$X, study$y, "linear", cv = 3, repeats = 1, seed = 1)
#' plot(scores, "brier", main = "Held out")
#' plot(scores, what = "calibration")
#' @examplesIf requireNamespace("ggplot2", quietly = TRUE)
#' ggplot2::autoplot(staircase(study$X))
#' @name plots
#' @export
plot.sstack_report <- function(x, ...) {
  figure <- figure_of(x, ...)
  do.call(draw, c(list(figure), attr(figure, "further")))
  invisible(x)
}

#' @rdname plots
#' @export
plot.sstack_fit <- plot.sstack_report

#' @rdname plots
#' @exportS3Method ggplot2::autoplot
autoplot.sstack_report <- function(object, ...) {
  figure <- figure_of(object, ...)
  if (length(further <- attr(figure, "further"))) {
    refuse("Unknown argument ", some(names(further)), ".")
  }
  as_ggplot(figure)
}

#' @rdname plots
#' @exportS3Method ggplot2::autoplot
autoplot.sstack_fit <- autoplot.sstack_report

# The attribute `further` holds the arguments that the figure had no use for.
figure_of <- function(x, ...) {
  describe <- switch(class(x)[1],
    sstack_fit = fit_figure,
    sstack_staircase = staircase_figure,
    sstack_comparison = ,
    sstack_validation = scores_figure,
    sstack_importance = importance_figure,
    sstack_biomarkers = biomarkers_figure,
    sstack_view_value = view_value_figure,
    sstack_explanation = explanation_figure,
    refuse("There is no plot of a summary; plot the fit.")
  )
  given <- list(...)
  is_further <- !(names(given) %or% character(length(given))) %in% c("", names(formals(describe)))
  structure(do.call(describe, c(list(x), given[!is_further])), further = given[is_further])
}

fit_figure <- function(x, what = if (is.null(newdata)) "views" else "curves", newdata = NULL) {
  what <- match.arg(what, c("views", "members", "curves"))
  if (what == "curves") {
    return(predicted_curves_figure(x, newdata))
  }
  account <- summary(x)
  # Of the other models, each member stands for a view.
  if (what == "views" && !is.null(account$views)) {
    xlab <- "Share of what the predictions draw on"
    return(rows_figure(rownames(account$views), 0, account$views$share, xlab = xlab))
  }
  weights <- account$weights[names(account$weights) != "intercept"]
  xlab <- if (grepl("BoostSH", x$estimator)) "Share of the vote" else "Weight, not a view's worth"
  rows_figure(names(weights), 0, unname(weights), xlab = xlab, title = x$estimator, reference = 0)
}

predicted_curves_figure <- function(fit, newdata) {
  if (is.null(fit$last_follow_up)) refuse("Survival curves need a model of Surv(time, event).")
  if (is.null(newdata)) refuse("Give the samples whose curves to draw as newdata.")
  times <- seq(0, fit$last_follow_up, length.out = 200)
  curves <- predict(fit, newdata, times = times)
  if (nrow(curves) > length(COLOURS)) {
    refuse(
      "At most ", length(COLOURS), " curves can be told apart; newdata has ", nrow(curves), "."
    )
  }
  marks <- data.frame(
    x = times, y = c(t(curves)), group = rep(rownames(curves), each = length(times))
  )
  curves_figure(marks, "Time", "Predicted survival")
}

staircase_figure <- function(x) {
  blocks <- names(x$blocks)
  has_block <- as.matrix(x$steps[blocks])
  ends <- cumsum(x$steps$n_samples)
  step <- row(has_block)[has_block]
  rows_figure(
    sprintf("%s (%d)", blocks, lengths(x$blocks)), c(0, ends)[step], ends[step],
    xlab = "Samples", title = "Blocks (number of features)", row = col(has_block)[has_block]
  )
}

MAIN_METRICS <- c(regression = "mse", classification = "auc", survival = "concordance")

scores_figure <- function(x, metric = NULL, what = "scores", model = x$table$model[1], time = NULL,
                          n_groups = 3) {
  what <- match.arg(what, c("scores", "calibration", "risk_groups"))
  if (what == "calibration") {
    return(calibration_figure(x, model, time))
  }
  if (what == "risk_groups") {
    return(risk_groups_figure(x, model, n_groups))
  }
  # Results of release 0.1.0 do not say their task.
  task <- x$task %or% if (is.null(x$classes)) "regression" else "classification"
  metric <- match.arg(metric %or% MAIN_METRICS[[task]], unique(x$table$metric))
  shown <- x$table[x$table$metric == metric, ]
  labels <- shown$model
  if (!is.null(x$by_pattern)) {
    parts <- list(x$by_pattern, x$by_level) |> lapply(function(part) part[part$metric == metric, ])
    labels <- c(
      "all", unlist(lapply(parts, function(part) sprintf("%s (%d)", part[[1]], part$n_samples)))
    )
    shown <- do.call(rbind, lapply(c(list(shown), parts), `[`, c("value", "low", "high")))
  }
  rows_figure(labels, shown$low, shown$high, shown$value, paste(metric, "with 95% interval"))
}

calibration_figure <- function(x, model, time) {
  bands <- ask_of_predictions(bridge()$calibration, x, list(model = model, time = time))
  marks <- data.frame(
    x = bands$predicted, y = bands$observed, bands[c("low", "high")], group = bands$of
  )
  title <- if (length(unique(bands$of)) == 1) paste0(model, ": ", bands$of[1]) else model
  curves_figure(marks, "Predicted", "Observed, with 95% interval", title, diagonal = TRUE)
}

risk_groups_figure <- function(x, model, n_groups) {
  curves <- ask_of_predictions(bridge()$kaplan_meier, x, list(model = model, n_groups = n_groups))
  at_risk <- expand.grid(
    x = pretty(curves$time), group = unique(curves$group), stringsAsFactors = FALSE
  )
  at_risk <- at_risk[at_risk$x <= max(curves$time), ]
  at_risk$n <- mapply(at_risk$x, at_risk$group, FUN = function(time, group) {
    max(0, curves$n_at_risk[curves$group == group & curves$time >= time])
  })
  marks <- data.frame(x = curves$time, y = curves$survival, group = curves$group)
  curves_figure(
    marks, "Time", "Survival", paste0(model, ": held-out risk groups"), at_risk = at_risk
  )
}

ask_of_predictions <- function(f, scores, settings) {
  if (is.null(scores$levelled)) {
    refuse("This result is from release 0.1.0; compare the models again.")
  }
  table <- scores$levelled
  if (!is.null(scores$classes)) table$observed <- as.character(table$observed)
  call_python(f, list(list(
    table = as_table(table, NULL, "x"), task = scores$task,
    labels = as_names(as.character(scores$classes)), pos_label = scores$pos_label,
    times = as.array(as.double(scores$times))
  )), settings)
}

importance_figure <- function(x, what = c("views", "features"), top = 20) {
  what <- match.arg(what)
  shown <- utils::head(x[[what]], top)
  if (!nrow(shown)) refuse("No features were scored; call view_importance with features = TRUE.")
  rows_figure(
    if (what == "views") shown$view else paste0(shown$view, ": ", shown$feature),
    shown$importance - shown$std, shown$importance + shown$std, shown$importance,
    paste("Worsening of", x$metric, "when shuffled (mean and SD)"), reference = 0
  )
}

biomarkers_figure <- function(x, top = 20) {
  shown <- utils::head(x$strongest, top)
  part <- function(before, values) ifelse(is.na(values), "", paste0(before, values))
  labels <- paste0(
    shown$view, ": ", shown$feature, part(" = ", shown$level),
    if (length(unique(x$table$label)) > 1) part(" in ", shown$label),
    part(", q = ", ifelse(shown$q_value < x$fdr, signif(shown$q_value, 1), NA))
  )
  rows_figure(
    labels, 0, pmax(shown$importance, 0) * shown$direction,
    xlab = paste0("Importance; to the right, higher values\ngo with ", x$meaning), reference = 0,
    title = paste(nrow(x$found), "found at q <", x$fdr)
  )
}

view_value_figure <- function(x, what = c("gains", "curves"), view = x$curves$view[1]) {
  if (match.arg(what) == "gains") {
    return(with(x$views, rows_figure(
      sprintf("%s (%d)", view, n_samples), low, high, gain,
      paste("Gain in", x$metric, "over the other views, with 95% interval"), reference = 0
    )))
  }
  if (!nrow(x$curves)) refuse("This result has no curves; ask for them with n_points = 3.")
  shown <- x$curves[x$curves$view == match.arg(view, unique(x$curves$view)), ]
  has_view <- shown$more == "view"
  marks <- data.frame(
    x = ifelse(has_view, shown$n_with_view, shown$n_samples - shown$n_with_view), y = shown$value,
    shown[c("low", "high")], group = paste(ifelse(has_view, "with", "without"), shown$view)
  )
  curves_figure(
    marks, "Training samples of that kind", x$metric, "More of the view, or more patients?"
  )
}

explanation_figure <- function(x, sample = NULL, top = 15) {
  if (is.null(sample) && nrow(x$features) == 1) sample <- rownames(x$features)
  if (is.null(sample)) {
    sizes <- utils::head(sort(colMeans(abs(x$features)), decreasing = TRUE), top)
    xlab <- paste("Mean size of contribution to the", x$subject)
    return(rows_figure(names(sizes), 0, unname(sizes), xlab = xlab))
  }
  require_names(sample, rownames(x$features), "sample", "sample that was explained")
  of_sample <- function(parts) stats::setNames(parts[as.character(sample), ], colnames(parts))
  absence <- of_sample(x$absence)
  names(absence) <- paste("not measured:", names(absence))
  parts <- of_sample(x$features)
  parts <- parts[order(-abs(parts))]
  steps <- c(absence, utils::head(parts, top), "other features" = sum(parts[-seq_len(top)]))
  steps <- steps[steps != 0]
  start <- x$average[[as.character(sample)]]
  ends <- start + unname(cumsum(steps))
  rows_figure(
    sprintf("%s (%+.2g)", names(steps), steps), ends - unname(steps), ends,
    xlab = paste("From the average to the", x$subject), title = sample, reference = start
  )
}
