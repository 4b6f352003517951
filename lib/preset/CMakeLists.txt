nightshift_library(preset task)
