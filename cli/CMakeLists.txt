file(GLOB libraries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/lib
     ${PROJECT_SOURCE_DIR}/lib/*/CMakeLists.txt)
list(TRANSFORM libraries REPLACE "/.*" "")
nightshift_program(nightshift ${libraries} PkgConfig::yaml)

# The table of verbs is the list of files in verbs/.
file(GLOB verbs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/verbs verbs/*.c)
list(TRANSFORM verbs REPLACE "(.*)\\.c" "VERB(\\1)")
list(JOIN verbs "\n" verbs)
file(CONFIGURE OUTPUT verbs.inc CONTENT "${verbs}\n")
