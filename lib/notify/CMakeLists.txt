nightshift_library(notify fault service)
