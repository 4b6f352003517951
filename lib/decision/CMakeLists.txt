nightshift_library(decision base)
