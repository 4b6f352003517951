nightshift_program(nightshift-web service report budget logs weblink PkgConfig::microhttpd)
