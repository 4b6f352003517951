nightshift_program(nightshift-web service report budget logs source weblink PkgConfig::microhttpd
                   PkgConfig::cmark)
