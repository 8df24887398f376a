# What the plots share.

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS <- c("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000")
BLUE <- COLOURS[1]
RED <- COLOURS[2]
GREY <- "#888888"
# Labels longer than this would leave a figure of the usual width no room for its marks.
LONGEST_LABEL <- 45

# ggplot2 provides this pronoun when it evaluates aesthetics.
utils::globalVariables(".data")

new_plot <- function(marks, mapping, xlab, ylab = NULL, title = NULL) {
  ggplot2::ggplot(marks, mapping) + ggplot2::theme_minimal() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(), plot.title.position = "plot",
      plot.title = ggplot2::element_text(size = ggplot2::rel(1))
    ) +
    ggplot2::labs(x = xlab, y = ylab, title = title, colour = NULL)
}

# Rows from the top down, each with a label on the left and, if any, a text on the right.
row_axis <- function(labels, texts = NULL) {
  ggplot2::scale_y_reverse(
    breaks = seq_along(labels), labels = shortened(labels), expand = ggplot2::expansion(add = 0.5),
    sec.axis = if (is.null(texts)) ggplot2::waiver() else ggplot2::dup_axis(labels = texts)
  )
}

guide_at <- function(x) ggplot2::geom_vline(xintercept = x, linetype = 2, colour = GREY)

diagonal <- function() ggplot2::geom_abline(linetype = 2, colour = GREY)

bars_plot <- function(labels, from, to, xlab, title = NULL, row = seq_along(labels), fill = BLUE) {
  marks <- data.frame(row, from, to)
  sides <- ggplot2::aes(
    xmin = .data$from, xmax = .data$to, ymin = .data$row - 0.4, ymax = .data$row + 0.4
  )
  new_plot(marks, sides, xlab, title = title) + row_axis(labels) +
    ggplot2::geom_rect(fill = fill, colour = "white")
}

intervals_plot <- function(labels, value, low, high, xlab, title = NULL, colour = BLUE,
                           texts = NULL) {
  marks <- data.frame(row = seq_along(labels), value, low, high)
  places <- ggplot2::aes(.data$value, .data$row, xmin = .data$low, xmax = .data$high)
  new_plot(marks, places, xlab, title = title) +
    ggplot2::geom_linerange(colour = colour, linewidth = 0.7, na.rm = TRUE) +
    ggplot2::geom_point(colour = colour, size = 2.2, na.rm = TRUE) + row_axis(labels, texts)
}

# Two curves in one colour could be taken for each other.
distinct_colours <- function(n) {
  if (n <= length(COLOURS)) COLOURS[seq_len(n)] else grDevices::hcl.colors(n, "Dark 3")
}

# Axes for marks at `x` and `y`, with a colour for each `group` in the order in which they come.
groups_plot <- function(marks, xlab, ylab, title = NULL, colours = NULL) {
  marks$group <- in_given_order(marks$group)
  n_groups <- nlevels(marks$group)
  new_plot(marks, ggplot2::aes(.data$x, .data$y, colour = .data$group), xlab, ylab, title) +
    ggplot2::scale_colour_manual(
      values = colours %or% distinct_colours(n_groups), labels = shortened,
      aesthetics = c("colour", "fill"), guide = if (n_groups > 1) "legend" else "none"
    )
}

points_with_intervals <- function() {
  list(
    ggplot2::geom_line(na.rm = TRUE), ggplot2::geom_point(na.rm = TRUE),
    ggplot2::geom_linerange(ggplot2::aes(ymin = .data$low, ymax = .data$high), na.rm = TRUE)
  )
}

in_given_order <- function(x) factor(x, unique(x))

# Cuts the middle: names tend to differ at their ends.
shortened <- function(text, most = LONGEST_LABEL) {
  n_first <- (most - 3) %/% 2
  cut <- paste0(
    substring(text, 1, n_first), "...", substring(text, nchar(text) - most + n_first + 4)
  )
  ifelse(nchar(text) > most, cut, text)
}
