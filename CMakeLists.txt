cmake_minimum_required(VERSION 3.22)
project(vklap VERSION 0.1.0 DESCRIPTION "A lap-time profiler for Vulkan compute" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(VKLAP_TESTS "Build the tests and benchmarks" ON)
option(VKLAP_WERROR "Treat warnings as errors" OFF)
set(VKLAP_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Helpers.cmake)

# The build tree has the layout of an installation, so the command finds its layer the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

add_subdirectory(common)
add_subdirectory(analysis)
add_subdirectory(layer)
add_subdirectory(manifest)
include(cmake/Install.cmake)
if(VKLAP_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
