# Preloaded into the user's tests, so it must not bring a sanitizer's runtime with it.
add_library(nightshift-clock MODULE sleep.c)
target_compile_options(nightshift-clock PRIVATE -fno-sanitize=all)
target_link_options(nightshift-clock PRIVATE -fno-sanitize=all)
target_link_libraries(nightshift-clock PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(nightshift-clock PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS nightshift-clock DESTINATION lib/nightshift)
