nightshift_library(http base PkgConfig::curl)
