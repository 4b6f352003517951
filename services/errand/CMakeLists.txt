# One file, so there is no core library for nightshift_program() to build.
add_executable(nightshift-errand main.c)
target_link_libraries(nightshift-errand PRIVATE http process)
set_target_properties(nightshift-errand PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS nightshift-errand DESTINATION lib/nightshift)
