nightshift_library(report gateway receipt store)
