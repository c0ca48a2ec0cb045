# A kernel for each finding about a kernel's insides, with that one fault planted, and its fixed twin.
add_executable(planted_kernels planted_kernels.c pairs.c)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.comp)
vklap_shaders(planted_kernels ${kernels} FLAGS -g --target-env vulkan1.1)
target_link_libraries(planted_kernels PRIVATE vklap_gpu vklap_common m)

file(GLOB lavapipe /usr/share/vulkan/icd.d/lvp_icd*.json)
if(lavapipe AND NOT VKLAP_SANITIZE)
    add_test(NAME planted_kernels COMMAND planted_kernels 256 1)
    list(JOIN lavapipe ":" drivers)
    set_tests_properties(planted_kernels PROPERTIES ENVIRONMENT VK_DRIVER_FILES=${drivers})

    find_program(VKLAP_SYSTEM_PYTHON python3 HINTS /usr/bin)
    add_test(NAME planted_counted
             COMMAND ${VKLAP_SYSTEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_counted.py $<TARGET_FILE:vklap>
                     $<TARGET_FILE:planted_kernels> ${PROJECT_SOURCE_DIR}/docs/report.schema.json)
    set_tests_properties(planted_counted PROPERTIES ENVIRONMENT VK_DRIVER_FILES=${drivers} TIMEOUT 300)
endif()
