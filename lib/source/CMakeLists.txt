nightshift_library(source base)
