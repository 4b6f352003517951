nightshift_library(check slot logs PkgConfig::expat)
