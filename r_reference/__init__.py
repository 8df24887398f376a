"""Runs CRAN Sstack and randomForest as black boxes, and keeps what they returned."""
