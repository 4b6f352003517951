nightshift_library(check slot PkgConfig::expat)
