nightshift_library(report receipt store)
