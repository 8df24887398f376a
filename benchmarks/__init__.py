"""Measurements of speed and accuracy; docs/benchmarks.md has the results and the commands."""
