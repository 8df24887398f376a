# Plots of importances, biomarkers, the value of views, and explanations.

# Names the features of `rows`, with their view if `table`, from which they come, has several.
feature_labels <- function(rows, table, with_view = TRUE) {
  labels <- with_taxon(rows$feature, rows[["taxon"]])
  views <- unique(table$view[!is_made_up_view(table$view)])
  if (with_view && length(views) > 1) labels <- paste0(rows$view, ": ", labels)
  if (nlevels(factor(table[["label"]])) > 1) labels <- paste(labels, "in", rows$label)
  if (is.null(rows[["outcome"]])) labels else paste(labels, "for", rows$outcome)
}

importance_plot <- function(x, what = "views", top = 20) {
  what <- one_of(what, c("views", "features"), "what")
  shown <- utils::head(x[[what]], top)
  if (!nrow(shown)) refuse("No features were scored; call view_importance with features = TRUE.")
  intervals_plot(
    if (what == "views") shown$view else feature_labels(shown, x$features),
    shown$importance, shown$importance - shown$std, shown$importance + shown$std,
    paste("Worsening of", x$metric, "when shuffled (mean and SD)")
  ) + guide_at(0)
}

biomarkers_plot <- function(x, what = "forest", top = NULL) {
  if (is.null(x$effect_name)) refuse("This result is from before release 0.3.0; make it again.")
  if (!nrow(x$strongest)) refuse("No feature could be tested, so there is nothing to draw.")
  figure <- switch(one_of(what, c("forest", "volcano"), "what"),
    forest = forest_plot(x, top %or% 20),
    volcano = volcano_plot(x, top %or% 8)
  )
  ratios <- ggplot2::scale_x_log10(labels = function(breaks) sprintf("%g", breaks))
  figure + guide_at(x$no_effect) + if (x$no_effect == 1) ratios
}

forest_plot <- function(x, top) {
  shown <- utils::head(x$strongest, top)
  labels <- feature_labels(shown, x$table)
  is_found <- shown$q_value < x$fdr
  figure <- intervals_plot(
    ifelse(shown$contrast == "per SD", labels, paste0(labels, ", ", shown$contrast)),
    shown$effect, shown$low, shown$high,
    paste(x$effect_name, "per SD, or as named, with 95% interval"),
    paste0("To the right goes with ", x$meaning, if (!all(is_found)) "; grey may be chance"),
    colour = ifelse(is_found, if (nrow(x$by_level)) "black" else BLUE, GREY),
    texts = with(shown, sprintf("%.3g [%.3g, %.3g], q = %.1g", effect, low, high, q_value))
  )
  if (!nrow(x$by_level)) {
    return(figure)
  }
  keys <- intersect(c("outcome", "view", "feature"), names(x$by_level))
  within <- merge(data.frame(shown[keys], row = seq_len(nrow(shown))), x$by_level)
  within$level <- factor(within$level)
  within$row <- within$row + 0.15 + 0.45 * as.integer(within$level) / nlevels(within$level)
  figure +
    ggplot2::geom_pointrange(
      ggplot2::aes(.data$effect, colour = .data$level), within, size = 0.1, na.rm = TRUE
    ) +
    ggplot2::scale_colour_manual(values = distinct_colours(nlevels(within$level))) +
    ggplot2::theme(legend.position = "bottom")
}

volcano_plot <- function(x, top) {
  rows <- x$strongest
  kinds <- c(paste("goes with", x$meaning), "goes the other way", paste("q of", x$fdr, "or more"))
  kind <- ifelse(rows$q_value < x$fdr, ifelse(rows$direction > 0, 1, 2), 3)
  marks <- data.frame(
    x = rows$effect, y = -log10(pmax(rows$p_value, .Machine$double.xmin)), group = kinds[kind],
    name = shortened(feature_labels(rows, x$table, with_view = FALSE), 30)
  )
  # The leaders of the clusters come first.
  named <- utils::head(marks, min(top, length(unique(x$found$cluster))))
  title <- paste(nrow(x$found), "of", nrow(rows), "found at q <", x$fdr)
  xlab <- paste0(x$effect_name, ", per SD or against a level")
  colours <- c(RED, BLUE, "grey70")[sort(unique(kind))]
  groups_plot(marks[order(kind), ], xlab, "-log10 p", title, colours) +
    ggplot2::geom_point(size = 1.2, na.rm = TRUE) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$name), named,
      colour = "black", size = 3, hjust = "inward", vjust = -0.6, check_overlap = TRUE
    ) +
    ggplot2::expand_limits(y = c(0, 1.05 * max(marks$y))) +
    ggplot2::theme(legend.position = "bottom")
}

view_value_plot <- function(x, what = "gains", view = x$curves$view[1]) {
  if (one_of(what, c("gains", "curves"), "what") == "gains") {
    return(gains_plot(as.data.frame(x), x$metric))
  }
  if (!nrow(x$curves)) refuse("This result has no curves; ask for them with n_points = 3.")
  shown <- x$curves[x$curves$view == one_of(view, unique(x$curves$view), "view"), ]
  has_view <- shown$more == "view"
  marks <- data.frame(
    x = ifelse(has_view, shown$n_with_view, shown$n_samples - shown$n_with_view), y = shown$value,
    shown[c("low", "high")], group = paste(ifelse(has_view, "with", "without"), shown$view)
  )
  title <- "More of the view, or more patients?"
  groups_plot(marks, "Training samples of that kind", x$metric, title) + points_with_intervals()
}

gains_plot <- function(rows, metric) {
  intervals_plot(
    sprintf("%s (%d)", rows$view, rows$n_samples), rows$gain, rows$low, rows$high,
    paste("Gain in", metric, "over the other views, with 95% interval"),
    colour = ifelse((rows$low > 0) %in% TRUE, BLUE, GREY)
  ) + guide_at(0)
}

explanation_plot <- function(x, sample = NULL, top = 15) {
  features <- x$features
  colnames(features) <- with_taxon(colnames(features), x[["taxa"]][colnames(features)])
  if (is.null(sample) && nrow(features) == 1) sample <- rownames(features)
  if (is.null(sample)) {
    sizes <- utils::head(sort(colMeans(abs(features)), decreasing = TRUE), top)
    xlab <- paste("Mean size of contribution to the", x$subject)
    return(bars_plot(names(sizes), 0, unname(sizes), xlab))
  }
  require_names(sample, rownames(features), "sample", "sample that was explained")
  of_sample <- function(parts) stats::setNames(parts[as.character(sample), ], colnames(parts))
  absence <- of_sample(x$absence)
  names(absence) <- paste("not measured:", names(absence))
  parts <- of_sample(features)
  parts <- parts[order(-abs(parts))]
  steps <- c(absence, utils::head(parts, top), "other features" = sum(parts[-seq_len(top)]))
  steps <- steps[steps != 0]
  start <- x$average[[as.character(sample)]]
  ends <- start + unname(cumsum(steps))
  bars_plot(
    sprintf("%s (%+.2g)", names(steps), steps), ends - unname(steps), ends,
    paste("From the average to the", x$subject), sample,
    fill = ifelse(unname(steps) > 0, RED, BLUE)
  ) + guide_at(start)
}
