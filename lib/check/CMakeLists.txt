nightshift_library(check slot source PkgConfig::expat)
