nightshift_library(base proto PkgConfig::gio PkgConfig::jansson)
