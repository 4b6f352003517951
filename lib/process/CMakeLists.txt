nightshift_library(process base)
