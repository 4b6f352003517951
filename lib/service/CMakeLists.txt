nightshift_library(service client process)
