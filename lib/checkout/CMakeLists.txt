nightshift_library(checkout git)
