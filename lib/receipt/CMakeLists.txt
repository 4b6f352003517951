nightshift_library(receipt git)
