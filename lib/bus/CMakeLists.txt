nightshift_library(bus base PkgConfig::czmq)
