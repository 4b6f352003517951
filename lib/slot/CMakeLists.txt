nightshift_library(slot sandbox git)
