cmake_minimum_required(VERSION 3.21)

file(STRINGS runtime/include/tenon/version.h version_lines REGEX "^#define TN_VERSION_[A-Z]+ [0-9]+$")
list(TRANSFORM version_lines REPLACE ".* " "")
list(JOIN version_lines "." version)
project(Tenon VERSION ${version} LANGUAGES C DESCRIPTION "Compiles data mappings into small, fast programs")

option(TENON_TESTS "Build the test programs" OFF)
set(TENON_SANITIZE "" CACHE STRING "Sanitizers for the runtime and its tests: address,undefined or thread")

include(cmake/package/TenonJobs.cmake)
include(cmake/libraries.cmake)

if(CMAKE_CROSSCOMPILING)
    include(cmake/cross.cmake)
    return()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
# Jobs link this runtime, so it is optimised whatever the build type of a project that includes Tenon.
add_compile_options(-Wall -Wextra $<$<NOT:$<AND:$<CONFIG:Debug>,$<BOOL:${PROJECT_IS_TOP_LEVEL}>>>:-O2>)

include(cmake/requirements.cmake)
include(cmake/runtime.cmake)
include(cmake/generator.cmake)

if(PROJECT_IS_TOP_LEVEL)
    include(cmake/install.cmake)
endif()
if(TENON_TESTS)
    add_subdirectory(tests)
endif()
