nightshift_library(gateway base PkgConfig::curl)
