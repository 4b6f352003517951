# Static and libc only: it starts fast, and runs in any image. Sanitizers cannot link statically.
add_executable(nightshift-init main.c children.c listeners.c priority.c services.c)
target_include_directories(nightshift-init PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_options(nightshift-init PRIVATE -fno-sanitize=all)
target_link_options(nightshift-init PRIVATE -fno-sanitize=all -static -s)
set_target_properties(nightshift-init PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS nightshift-init DESTINATION lib/nightshift)

if(NIGHTSHIFT_TESTS) # A program looks for it beside itself, and so does a unit test.
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests/unit)
    file(CREATE_LINK ../../bin/nightshift-init ${PROJECT_BINARY_DIR}/tests/unit/nightshift-init SYMBOLIC)
endif()
