nightshift_library(client store bus)
