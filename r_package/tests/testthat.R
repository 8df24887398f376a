library(testthat)
library(sstackpy)

test_check("sstackpy")
