set(VKLAP_DEPS "" CACHE PATH "Where ./dev keeps the tools that Debian lacks; tests that need them skip without it")

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
pkg_check_modules(VULKAN IMPORTED_TARGET vulkan)
if(NOT CMOCKA_FOUND OR NOT VULKAN_FOUND)
    message(STATUS "The tests are left out: they need CMocka and the Vulkan loader. `./dev test` installs them.")
    return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)

# Each folder here is one suite, or code that suites share. Its name labels its tests: ctest -L NAME.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
    cmake_path(GET suite PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    add_subdirectory(${folder})
    set_property(DIRECTORY ${folder} APPEND PROPERTY LABELS ${name})
endforeach()
