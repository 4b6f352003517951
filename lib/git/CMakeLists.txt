nightshift_library(git process PkgConfig::libgit2)
