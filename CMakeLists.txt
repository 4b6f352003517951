cmake_minimum_required(VERSION 3.22)
project(nightshift VERSION 0.1.0 LANGUAGES C)

option(NIGHTSHIFT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(NIGHTSHIFT_STRICT "Treat warnings as errors" OFF)
option(NIGHTSHIFT_TESTS "Build the unit tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE -O2)
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -fstack-protector-strong)
add_compile_definitions(_GNU_SOURCE GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74
                        GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74
                        NIGHTSHIFT_VERSION="${PROJECT_VERSION}")
add_link_options(-Wl,--as-needed)
if(NIGHTSHIFT_STRICT)
    add_compile_options(-Werror)
endif()
if(NIGHTSHIFT_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_options(${sanitizers})
    add_link_options(${sanitizers})
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(gio REQUIRED IMPORTED_TARGET gio-unix-2.0>=2.74)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET libprotobuf-c)
pkg_check_modules(czmq REQUIRED IMPORTED_TARGET libczmq libzmq)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(libgit2 REQUIRED IMPORTED_TARGET libgit2)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)

include(cmake/components.cmake)

add_subdirectory(proto)
file(GLOB components CONFIGURE_DEPENDS lib/*/CMakeLists.txt services/*/CMakeLists.txt
     cli/CMakeLists.txt deploy/CMakeLists.txt)
foreach(component IN LISTS components)
    cmake_path(GET component PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

if(NIGHTSHIFT_TESTS)
    enable_testing()
    add_subdirectory(tests/unit)
endif()
