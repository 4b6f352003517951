nightshift_library(store task PkgConfig::hiredis)
