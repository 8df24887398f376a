# Which plot is drawn of what. plot-parts.R has what they share.

#' Plots of fits and results
#'
#' `plot()` draws a figure, and [ggplot2::autoplot()] returns it as a ggplot to add to or to save.
#'
#' | `x` | `what`, the default first | Further arguments |
#' |---|---|---|
#' | a fit | the shares of its `"views"`; the weights of its `"members"` | |
#' | | survival `"curves"` of some samples | `newdata`, `samples` |
#' | | Kaplan-Meier curves of its held-out `"risk_groups"` | `n_groups` |
#' | a fit of [many_outcomes] | how well its `"outcomes"` are predicted | `top` |
#' | | with `newdata`, their ranking or heat map | `top`; as [rank_outcomes()] |
#' | [staircase()], [risk_groups()] | | |
#' | [compare_models()], [validate()] | `"scores"` | `metric` |
#' | | `"calibration"` | `model`, `time` |
#' | | `"roc"`, for survival at the horizon | `model` |
#' | | `"decision_curve"` | `model`, one or several |
#' | | Kaplan-Meier curves of `"risk_groups"` | `model`, `n_groups` |
#' | [view_importance()] | `"views"`; `"features"` | `top` |
#' | [biomarkers()] | `"forest"`; `"volcano"` | `top` |
#' | [view_value()] | `"gains"`; learning `"curves"` | `view` |
#' | [explain()] | | `sample`, without which it shows mean sizes; `top` |
#'
#' @param x,object A fit or a result.
#' @param ... Arguments from the table.
#' @param main,sub,xlab,ylab,xlim,ylim Titles and limits in place of the figure's own.
#' @return `plot` returns `x` invisibly, and `autoplot` a ggplot.
#' @examples
#' study <- example_views("breast_cancer")
#' scores <- compare_models(study$X, study$y, "linear", cv = 3, repeats = 1, seed = 1)
#' plot(scores, "brier", main = "Held out")
#' plot(scores, what = "roc")
#' ggplot2::autoplot(staircase(study$X)) + ggplot2::theme_classic()
#' @name plots
#' @export
plot.sstack_report <- function(x, ..., main = NULL, sub = NULL, xlab = NULL, ylab = NULL,
                               xlim = NULL, ylim = NULL) {
  figure <- autoplot.sstack_report(x, ...)
  titles <- Filter(Negate(is.null), list(title = main, subtitle = sub, x = xlab, y = ylab))
  figure <- figure + do.call(ggplot2::labs, titles)
  if (length(c(xlim, ylim))) {
    own <- figure$coordinates$limits
    zoom <- ggplot2::coord_cartesian(xlim %or% own$x, ylim %or% own$y)
    figure <- suppressMessages(figure + zoom)
  }
  print(figure)
  invisible(x)
}

#' @rdname plots
#' @export
plot.sstack_fit <- plot.sstack_report

#' @rdname plots
#' @exportS3Method ggplot2::autoplot
autoplot.sstack_report <- function(object, ...) {
  draw <- switch(class(object)[1],
    sstack_panel = ,
    sstack_fit = fit_plot,
    sstack_staircase = staircase_plot,
    sstack_comparison = ,
    sstack_validation = scores_plot,
    sstack_risk_groups = risk_groups_plot,
    sstack_importance = importance_plot,
    sstack_biomarkers = biomarkers_plot,
    sstack_view_value = view_value_plot,
    sstack_explanation = explanation_plot,
    refuse("There is no plot of a summary; plot the fit.")
  )
  if (length(unknown <- setdiff(...names(), c("", NA, names(formals(draw)))))) {
    refuse("Unknown argument ", some(unknown), ". To restyle a plot, add to autoplot()'s ggplot.")
  }
  draw(object, ...)
}

#' @rdname plots
#' @exportS3Method ggplot2::autoplot
autoplot.sstack_fit <- autoplot.sstack_report

fit_plot <- function(x, what = NULL, newdata = NULL, n_groups = NULL, known = NULL, samples = NULL,
                     level = 0.9, top = 30) {
  if (!is.null(x[["outcomes"]])) what <- what %or% "outcomes"
  what <- what %or% if (is.null(newdata)) "views" else "curves"
  switch(one_of(what, c("views", "members", "curves", "risk_groups", "outcomes"), "what"),
    views = weights_plot(x, by_view = TRUE),
    members = weights_plot(x, by_view = FALSE),
    curves = predicted_curves_plot(x, newdata, samples),
    risk_groups = risk_groups_plot(risk_groups(x, n_groups = n_groups)),
    outcomes = outcomes_plot(x, newdata, known, samples, level, top)
  )
}

weights_plot <- function(fit, by_view) {
  if (inherits(fit, "sstack_panel")) {
    refuse("A panel's coefficients are in different units; plot the result of biomarkers().")
  }
  account <- summary(fit)
  if (by_view && !is.null(fit[["outcomes"]])) {
    xlab <- "Held-out R squared of the view alone"
    return(bars_plot(rownames(account$views), 0, account$views$held_out_r2, xlab))
  }
  # Of the other models, each member stands for a view.
  if (by_view && !is.null(account$views)) {
    xlab <- "Share of what the predictions draw on"
    return(bars_plot(rownames(account$views), 0, account$views$share, xlab))
  }
  weights <- account$weights[names(account$weights) != "intercept"]
  xlab <- if (grepl("BoostSH", fit$estimator)) "Share of the vote" else "Weight, not a view's worth"
  bars_plot(names(weights), 0, unname(weights), xlab, fit$estimator)
}

staircase_plot <- function(x) {
  blocks <- names(x$blocks)
  has_block <- as.matrix(x$steps[blocks])
  ends <- cumsum(x$steps$n_samples)
  step <- row(has_block)[has_block]
  bars_plot(
    sprintf("%s (%d)", blocks, lengths(x$blocks)), c(0, ends)[step], ends[step], "Samples",
    "Blocks (number of features)", row = col(has_block)[has_block]
  )
}
