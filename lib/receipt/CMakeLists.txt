nightshift_library(receipt git task)
