nightshift_library(sandbox gateway process)
