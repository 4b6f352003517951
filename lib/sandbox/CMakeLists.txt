nightshift_library(sandbox process)
