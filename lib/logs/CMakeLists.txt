nightshift_library(logs bus)
