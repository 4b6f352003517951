find_program(PROTOC_C protoc-c REQUIRED)
file(GLOB_RECURSE schemas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)

# Generated aside and copied only when different, so that one edit does not rebuild everything.
set(staging ${CMAKE_CURRENT_BINARY_DIR}/staging)
set(output ${PROJECT_BINARY_DIR}/generated)
foreach(schema IN LISTS schemas)
    string(REPLACE .proto .pb-c stem ${schema})
    add_custom_command(
        OUTPUT ${output}/${stem}.c ${output}/${stem}.h
        DEPENDS ${schema}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
        COMMAND ${CMAKE_COMMAND} -E make_directory ${staging}
        COMMAND ${PROTOC_C} --c_out=${staging} ${schema}
        COMMAND ${CMAKE_COMMAND} -E copy_if_different ${staging}/${stem}.c ${output}/${stem}.c
        COMMAND ${CMAKE_COMMAND} -E copy_if_different ${staging}/${stem}.h ${output}/${stem}.h)
    list(APPEND sources ${output}/${stem}.c)
endforeach()

add_library(proto STATIC ${sources})
target_include_directories(proto SYSTEM PUBLIC ${output})
target_link_libraries(proto PUBLIC PkgConfig::protobuf)
