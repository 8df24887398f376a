# Figures, in base graphics.

FILL <- "#3B75AF"

plot.sstack_fit <- function(x, ...) {
  weights <- coef(x)
  xlab <- if (grepl("BoostSH", x$estimator)) "Share of the vote" else "Weight"
  plot_bars(weights[names(weights) != "intercept"], list(xlab = xlab, main = x$estimator), ...)
  invisible(x)
}

plot.sstack_importance <- function(x, what = c("views", "features"), top = 20, ...) {
  what <- match.arg(what)
  shown <- utils::head(x[[what]], top)
  if (!nrow(shown)) refuse("No features were scored; call view_importance with features = TRUE.")
  labels <- if (what == "views") shown$view else paste0(shown$view, ": ", shown$feature)
  label <- paste("Worsening of", x$metric, "when shuffled (mean and SD)")
  values <- shown$importance
  plot_ranges(labels, values, values - shown$std, values + shown$std, label, 0, ...)
  invisible(x)
}

plot.sstack_comparison <- function(x, metric = if (is.null(x$classes)) "mse" else "auc", ...) {
  shown <- x$table[x$table$metric == match.arg(metric, unique(x$table$metric)), ]
  label <- paste(shown$metric[1], "with 95% interval")
  plot_ranges(shown$model, shown$value, shown$low, shown$high, label, NULL, ...)
  invisible(x)
}

plot.sstack_staircase <- function(x, ...) {
  blocks <- names(x$blocks)
  has_block <- as.matrix(x$steps[blocks])
  ends <- cumsum(x$steps$n_samples)
  labels <- sprintf("%s (%d)", blocks, lengths(x$blocks))
  axes <- list(xlim = c(0, max(ends)), xlab = "Samples", main = "Blocks (number of features)")
  previous <- open_rows(labels, axes, ...)
  on.exit(graphics::par(previous))
  step <- row(has_block)[has_block]
  line <- col(has_block)[has_block]
  graphics::rect(c(0, ends)[step], line - 0.4, ends[step], line + 0.4, col = FILL, border = "white")
  invisible(x)
}

plot_bars <- function(values, defaults, ...) {
  previous <- open_rows(names(values), c(defaults, list(xlim = range(0, values))), ...)
  on.exit(graphics::par(previous))
  rows <- seq_along(values)
  graphics::rect(0, rows - 0.4, values, rows + 0.4, col = FILL, border = NA)
  graphics::abline(v = 0)
}

plot_ranges <- function(labels, values, low, high, label, reference, ...) {
  axes <- list(xlim = range(low, high, reference, finite = TRUE), xlab = label)
  previous <- open_rows(labels, axes, ...)
  on.exit(graphics::par(previous))
  rows <- seq_along(values)
  graphics::abline(v = reference, lty = 3)
  graphics::segments(low, rows, high, rows, col = FILL, lwd = 2)
  graphics::points(values, rows, pch = 19, col = FILL)
}

# Starts a plot with a labelled row for each item, the first on top. Returns the margins to restore.
open_rows <- function(labels, defaults, ...) {
  margins <- graphics::par("mai")
  wanted <- max(graphics::strwidth(labels, "inches")) + 0.4
  margins[2] <- min(wanted, graphics::par("fin")[1] / 2)
  previous <- graphics::par(mai = margins)
  frame <- list(x = NA, ylim = c(length(labels) + 0.5, 0.5), yaxt = "n", ylab = "", bty = "n")
  do.call(graphics::plot.default, utils::modifyList(c(frame, defaults), list(...)))
  graphics::axis(2, seq_along(labels), labels, las = 1, tick = FALSE, gap.axis = -1)
  previous
}
