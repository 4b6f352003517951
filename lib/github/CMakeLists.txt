nightshift_library(github http task)
