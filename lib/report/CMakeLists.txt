nightshift_library(report budget gateway receipt store)
