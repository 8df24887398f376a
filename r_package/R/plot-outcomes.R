# Plots of a model of many outcomes.

outcomes_plot <- function(fit, newdata, known, samples, level, top) {
  if (is.null(newdata)) {
    table <- outcome_table(fit)
    shown <- utils::head(table[order(-table$r2), ], top)
    title <- if (nrow(table) > top) paste("The best", top, "of", nrow(table), "outcomes")
    return(bars_plot(shown$outcome, 0, shown$r2, "Held-out R squared", title))
  }
  ranked <- rank_outcomes(fit, newdata, known, samples, level)
  distances <- sort(tapply(abs(ranked$percentile - 50), ranked$outcome, mean), decreasing = TRUE)
  means <- tapply(ranked$percentile, ranked$outcome, mean)
  shown <- names(sort(means[utils::head(names(distances), top)]))
  title <- paste0(100 * level, "% intervals")
  if (length(means) > top) title <- paste0(title, "; the ", top, " most unusual of ", length(means))
  cells <- ranked[ranked$outcome %in% shown, ]
  cells$row <- match(cells$outcome, shown)
  if (anyDuplicated(cells$outcome)) heat_map(cells, shown, title) else ranking_plot(cells, title)
}

PERCENTILE <- "Percentile among the training samples"

ranking_plot <- function(cells, title) {
  cells <- cells[order(cells$row), ]
  measured <- ifelse(cells$is_known, "measured ", "")
  intervals_plot(
    sprintf("%s (%s%.3g)", cells$outcome, measured, cells$prediction), cells$percentile, cells$low,
    cells$high, PERCENTILE, paste0(cells$sample[1], ", with ", title),
    colour = ifelse(cells$high < 50, BLUE, ifelse(cells$low > 50, RED, GREY))
  ) + guide_at(50) + ggplot2::coord_cartesian(c(0, 100))
}

# More columns than these leave no room for numbers in the cells, or for names below them.
MOST_SAMPLES_WITH_NUMBERS <- 6
MOST_SAMPLES_NAMED <- 50

heat_map <- function(cells, shown, title) {
  cells$sample <- in_given_order(cells$sample)
  n_samples <- nlevels(cells$sample)
  if (n_samples <= MOST_SAMPLES_WITH_NUMBERS) {
    bounds <- ifelse(cells$is_known, "measured", sprintf("%.0f-%.0f", cells$low, cells$high))
    marks <- ggplot2::geom_text(label = sprintf("%.0f (%s)", cells$percentile, bounds), size = 2.6)
  } else {
    is_clear <- !cells$is_known & (cells$low > 50 | cells$high < 50)
    marks <- list(
      ggplot2::geom_point(data = cells[is_clear, ], size = 0.5),
      ggplot2::geom_point(data = cells[cells$is_known, ], shape = 4)
    )
    title <- paste0(
      title, "; a dot where one excludes the median", if (any(cells$is_known)) ", x if measured"
    )
  }
  new_plot(cells, ggplot2::aes(.data$sample, .data$row), "Sample", title = title) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$percentile)) + marks + row_axis(shown) +
    ggplot2::scale_fill_gradient2(
      PERCENTILE, low = BLUE, high = RED, midpoint = 50, limits = c(0, 100)
    ) +
    ggplot2::scale_x_discrete(
      guide = if (n_samples > MOST_SAMPLES_NAMED) "none" else ggplot2::guide_axis(angle = 90)
    ) +
    ggplot2::theme(legend.position = "bottom", panel.grid.major = ggplot2::element_blank())
}
