nightshift_library(fault store)
