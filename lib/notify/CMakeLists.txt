nightshift_library(notify fault service weblink)
