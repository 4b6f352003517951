# tests/unit/COMPONENT/test_*.c is a GTest program linked with that library or program. Other C
# files in the folder are helpers, linked into each of its tests.
file(GLOB tests CONFIGURE_DEPENDS */test_*.c)
foreach(test IN LISTS tests)
    cmake_path(GET test PARENT_PATH folder)
    cmake_path(GET folder FILENAME component)
    cmake_path(GET test STEM stem)
    file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")

    if(component STREQUAL cli)
        set(subject nightshift-core)
    elseif(TARGET ${component})
        set(subject ${component})
    else()
        set(subject nightshift-${component}-core)
    endif()

    add_executable(${component}-${stem} ${test} ${helpers})
    target_link_libraries(${component}-${stem} PRIVATE ${subject} m)
    add_test(NAME ${component}-${stem} COMMAND ${component}-${stem})
    set_tests_properties(${component}-${stem} PROPERTIES ENVIRONMENT G_TEST_SRCDIR=${folder})
endforeach()
