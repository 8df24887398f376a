# Plots of comparisons and validations, and survival curves.

MAIN_METRICS <- c(
  regression = "mse", classification = "auc", survival = "concordance", "many outcomes" = "r2"
)
SCORES_PLOTS <- c("scores", "calibration", "roc", "decision_curve", "risk_groups")

scores_plot <- function(x, metric = NULL, what = NULL, model = NULL, time = NULL, n_groups = NULL) {
  what <- what %or% if (any(metric %in% SCORES_PLOTS)) metric else "scores"
  switch(one_of(what, SCORES_PLOTS, "what"),
    scores = metric_plot(x, metric),
    calibration = calibration_plot(x, model %or% x$table$model[1], time),
    roc = roc_plot(x, model),
    decision_curve = decision_plot(x, model),
    risk_groups = risk_groups_plot(risk_groups(x, model, n_groups))
  )
}

metric_plot <- function(x, metric) {
  # Results of release 0.1.0 do not say their task.
  task <- x$task %or% if (is.null(x$classes)) "regression" else "classification"
  metric <- one_of(metric %or% MAIN_METRICS[[task]], unique(x$table$metric), "metric")
  shown <- x$table[x$table$metric == metric, ]
  labels <- shown$model
  if (!is.null(x$by_pattern) && length(labels) == 1) {
    parts <- list(x$by_pattern, x$by_level) |> lapply(function(part) part[part$metric == metric, ])
    labels <- c(
      "all", unlist(lapply(parts, function(part) sprintf("%s (%d)", part[[1]], part$n_samples)))
    )
    shown <- do.call(rbind, lapply(c(list(shown), parts), `[`, c("value", "low", "high")))
  }
  intervals_plot(labels, shown$value, shown$low, shown$high, paste(metric, "with 95% interval"))
}

calibration_plot <- function(x, model, time) {
  bands <- ask_of_predictions(bridge()$calibration, x, list(model = model, time = time))
  marks <- data.frame(
    x = bands$predicted, y = bands$observed, bands[c("low", "high")], group = bands$of
  )
  title <- if (length(unique(bands$of)) == 1) paste0(model, ": ", bands$of[1]) else model
  limits <- if (x$task == "regression") range(marks[1:4], finite = TRUE) else c(0, 1)
  groups_plot(marks, "Predicted", "Observed, with 95% interval", title) + diagonal() +
    points_with_intervals() + ggplot2::coord_cartesian(limits, limits)
}

event_name <- function(x) {
  if (!is.null(x$horizon)) {
    paste("Event by time", format(x$horizon))
  } else if (!is.null(x$pos_label)) {
    paste("Positive class:", x$pos_label)
  }
}

roc_plot <- function(x, model) {
  points <- ask_of_predictions(bridge()$roc, x, list(model = model))
  marks <- data.frame(x = points$false, y = points$true, group = points$of)
  title <- event_name(x)
  if (is.null(title)) {
    title <- paste0(model %or% x$table$model[1], ": each class against the rest")
  } else {
    areas <- x$table[x$table$metric == "auc", ]
    marks$group <- sprintf("%s (AUC %.2f)", points$of, areas$value[match(points$of, areas$model)])
  }
  groups_plot(marks, "False positive rate", "True positive rate", title) + diagonal() +
    ggplot2::geom_path(linewidth = 0.7) + ggplot2::guides(colour = "legend")
}

decision_plot <- function(x, model) {
  curves <- x$net_benefit[!is.na(x$net_benefit$net_benefit), ]
  if (!NROW(curves)) {
    refuse(
      "A decision curve is for one class, or for survival at one time. Give pos_label or horizon ",
      "to compare_models or validate."
    )
  }
  if (!is.null(model)) {
    require_names(model, x$table$model, "model", "model of the result")
    curves <- curves[!curves$model %in% setdiff(x$table$model, model), ]
  }
  marks <- data.frame(x = curves$threshold, y = curves$net_benefit, group = curves$model)
  n_models <- length(unique(curves$model)) - 2 # Treating all and treating none come last.
  colours <- c(distinct_colours(n_models), GREY, "black")
  # Treating all falls without end, and below 0 no one would follow a curve.
  limits <- c(-0.15, 1) * max(marks$y, 0.01)
  groups_plot(marks, "Risk at which one would treat", "Net benefit", event_name(x), colours) +
    ggplot2::geom_line(ggplot2::aes(linetype = .data$group), linewidth = 0.7) +
    ggplot2::scale_linetype_manual(NULL, values = c(rep(1, n_models), 2, 3), labels = shortened) +
    ggplot2::coord_cartesian(c(0, 1), limits)
}

risk_groups_plot <- function(x) {
  groups <- x$table
  ratios <- with(groups, sprintf(": HR %.2f (%.2f to %.2f)", hazard_ratio, low, high))
  labels <- paste0(groups$group, " risk", ifelse(is.na(groups$low), "", ratios))
  marks <- data.frame(x = x$curves$time, y = x$curves$survival, x$curves[-1])
  marks$group <- factor(x$curves$group, groups$group, labels)
  # Each band holds until the group's next time.
  marks$until <- stats::ave(marks$x, marks$group, FUN = function(x) c(x[-1], max(x)))

  ticks <- Filter(function(tick) tick <= max(marks$x), pretty(marks$x))
  at_risk <- expand.grid(x = ticks, group = levels(marks$group))
  at_risk$n <- mapply(at_risk$x, at_risk$group, FUN = function(time, group) {
    max(0, marks$n_at_risk[marks$group == group & marks$x >= time])
  })
  rows <- -0.06 * (1.5 + c(0, seq_along(labels)))
  at_risk$y <- rows[1 + as.integer(at_risk$group)]

  colours <- list(BLUE, c(BLUE, RED), c(BLUE, GREY, RED))[length(labels)][[1]]
  band <- ggplot2::aes(
    xmin = .data$x, xmax = .data$until, ymin = .data$low, ymax = .data$high, fill = .data$group
  )
  test <- if (!is.na(x$p_value)) paste("Log-rank p", p_value_text(x$p_value))
  title <- paste0(x$model, "; cut-offs from ", x$cutoffs)
  groups_plot(marks, "Time", "Event-free, with 95% band", title, colours) +
    ggplot2::geom_rect(band, colour = NA, alpha = 0.12, show.legend = FALSE, na.rm = TRUE) +
    ggplot2::geom_step(linewidth = 0.7) +
    ggplot2::geom_point(data = marks[marks$n_censored > 0, ], shape = 3, show.legend = FALSE) +
    ggplot2::annotate("rect", xmin = -Inf, xmax = Inf, ymin = -Inf, ymax = -0.02, fill = "white") +
    ggplot2::geom_text(ggplot2::aes(label = .data$n), at_risk, size = 3, show.legend = FALSE) +
    ggplot2::scale_x_continuous(breaks = ticks) +
    ggplot2::scale_y_continuous(
      breaks = c(0:4 / 4, rows), labels = c(format(0:4 / 4), "At risk", groups$group)
    ) +
    ggplot2::labs(colour = test, fill = test) +
    ggplot2::theme(legend.position = "bottom", legend.direction = "vertical")
}

p_value_text <- function(p) if (p < 1e-4) "< 0.0001" else sprintf("= %.2g", p)

predicted_curves_plot <- function(fit, newdata, samples) {
  if (is.null(fit$last_follow_up)) refuse("Survival curves need a model of Surv(time, event).")
  if (is.null(newdata)) refuse("Give the samples whose curves to draw as newdata.")
  times <- seq(0, fit$last_follow_up, length.out = 200)
  curves <- predict(fit, newdata, times = times, samples = samples)
  if (nrow(curves) > length(COLOURS)) {
    refuse(
      "At most ", length(COLOURS), " curves can be told apart; newdata has ", nrow(curves), "."
    )
  }
  marks <- data.frame(
    x = times, y = c(t(curves)), group = rep(rownames(curves), each = length(times))
  )
  groups_plot(marks, "Time", "Predicted survival") +
    ggplot2::geom_step(linewidth = 0.7, na.rm = TRUE) + ggplot2::coord_cartesian(ylim = c(0, 1))
}
