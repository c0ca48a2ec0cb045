# However a process ends, all that it submitted is counted, and what did not finish is named.
foreach(name deaths hangs exits files idle pauses)
    add_executable(test_endings_${name} test_${name}.c ending.c ../mock/rig.c ../mock/expect.c)
    target_link_libraries(test_endings_${name} PRIVATE vklap_on_mock)
    add_test(NAME endings_${name} COMMAND test_endings_${name})
    set_target_properties(test_endings_${name} PROPERTIES ENABLE_EXPORTS ON) # its pwrite() stands in for libc's
endforeach()
target_link_libraries(test_endings_idle PRIVATE vklap_static)

# Only the newer lavapipe has the clock that inside mode needs.
if(EXISTS ${VKLAP_DEPS}/vk14)
    add_test(NAME endings_inside_vk14 COMMAND test_endings_deaths inside)
    set_tests_properties(endings_inside_vk14 PROPERTIES ENVIRONMENT VKLAP_TEST_STACK=${VKLAP_DEPS}/vk14)
else()
    add_test(NAME endings_inside_vk14 COMMAND sh -c "echo the newer lavapipe is not installed; exit 77")
    set_tests_properties(endings_inside_vk14 PROPERTIES SKIP_RETURN_CODE 77)
endif()
