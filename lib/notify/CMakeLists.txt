nightshift_library(notify fault decision service)
