# A component is a folder: every C file below it, built into one static library.

# Any text file in a component can be compiled in, as a NUL-terminated initialiser:
#     static const char page[] = {
#     #include "assets/page.html.inc"
#     };
function(_nightshift_embed_assets target)
    file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
         *.md *.lua *.html *.css *.js *.mjs *.cjs *.svg *.sh *.yml *.json *.conf *.awk
         *.1 *.bash *.zsh)
    set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
    foreach(asset IN LISTS assets)
        set(from ${CMAKE_CURRENT_SOURCE_DIR}/${asset})
        set(to ${CMAKE_CURRENT_BINARY_DIR}/${asset}.inc)
        add_custom_command(OUTPUT ${to} DEPENDS ${from} ${script}
                           COMMAND ${CMAKE_COMMAND} -DFROM=${from} -DTO=${to} -P ${script})
        target_sources(${target} PRIVATE ${to})
    endforeach()
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

function(_nightshift_component target)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
    add_library(${target} STATIC ${sources})
    target_link_libraries(${target} PUBLIC ${ARGN})
    _nightshift_embed_assets(${target})
endfunction()

# nightshift_library(NAME DEPENDENCY...): its headers are included as "NAME/header.h".
function(nightshift_library name)
    _nightshift_component(${name} ${ARGN})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/lib)
endfunction()

# nightshift_program(NAME DEPENDENCY...): main.c over the library NAME-core, which tests link too.
function(nightshift_program name)
    _nightshift_component(${name}-core ${ARGN})
    target_include_directories(${name}-core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    add_executable(${name} main.c)
    target_link_libraries(${name} PRIVATE ${name}-core)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    install(TARGETS ${name} DESTINATION lib/nightshift)
endfunction()
