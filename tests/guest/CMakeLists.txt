# The layer as a guest: beside other layers, in sandboxes, on unusual drivers, and in programs with many objects.
foreach(name handles chains memory)
    add_executable(test_guest_${name} test_${name}.c)
    target_link_libraries(test_guest_${name} PRIVATE vklap_on_mock)
    add_test(NAME guest_${name} COMMAND test_guest_${name})
endforeach()

foreach(name handle_map spares spin)
    add_executable(test_guest_${name} test_${name}.c ${PROJECT_SOURCE_DIR}/layer/core/handle_map.c
        ${PROJECT_SOURCE_DIR}/layer/core/spares.c)
    target_include_directories(test_guest_${name} SYSTEM PRIVATE ${VKLAP_VULKAN_INCLUDE})
    target_include_directories(test_guest_${name} PRIVATE ${PROJECT_SOURCE_DIR}/layer)
    target_link_libraries(test_guest_${name} PRIVATE vklap_common PkgConfig::CMOCKA)
    add_test(NAME guest_${name} COMMAND test_guest_${name})
endforeach()

# A sanitizer cannot work in a sandbox, and other people's layers and programs have leaks and races of their own.
if(VKLAP_SANITIZE)
    return()
endif()

add_executable(test_guest_sandbox test_sandbox.c)
target_link_libraries(test_guest_sandbox PRIVATE vklap_on_mock)
add_test(NAME guest_sandbox COMMAND test_guest_sandbox)
add_test(NAME guest_sandbox_vk14 COMMAND test_guest_sandbox)

add_executable(test_guest_layers test_layers.c)
target_compile_definitions(test_guest_layers PRIVATE HARNESS_DATA_FOLDER="${CMAKE_INSTALL_DATADIR}")
target_link_libraries(test_guest_layers PRIVATE vklap_on_mock)
add_test(NAME guest_layers COMMAND test_guest_layers)
add_test(NAME guest_layers_vk14 COMMAND test_guest_layers)
set_tests_properties(guest_sandbox_vk14 guest_layers_vk14 PROPERTIES ENVIRONMENT VKLAP_TEST_STACK=${VKLAP_DEPS}/vk14)
# RenderDoc ignores HOME, and can crash on a shader cache that another process is writing.
set_tests_properties(guest_layers guest_layers_vk14 PROPERTIES RESOURCE_LOCK renderdoc)

add_executable(test_guest_chromium test_chromium.c)
target_compile_definitions(test_guest_chromium PRIVATE SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_guest_chromium PRIVATE vklap_on_mock)
add_test(NAME guest_chromium COMMAND test_guest_chromium)
set_tests_properties(guest_layers guest_layers_vk14 guest_chromium PROPERTIES SKIP_RETURN_CODE 77)
