nightshift_library(budget base)
