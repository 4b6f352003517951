nightshift_library(weblink base)
