nightshift_library(task base)
