nightshift_library(check base PkgConfig::expat)
