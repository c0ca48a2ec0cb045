add_executable(spirv_test_counts test_counts.c rig.c strip.c)
target_link_libraries(spirv_test_counts PRIVATE vklap_common vklap_harness)
target_include_directories(spirv_test_counts PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Builds `source` into an array called `name`. The other arguments are glslang's.
function(counted_kernel name source)
    add_custom_command(OUTPUT ${name}.h DEPENDS ${source} VERBATIM
        COMMAND ${VKLAP_DEPS}/glslang16/bin/glslang --quiet -V ${ARGN} --vn ${name} -o ${name}.h
                ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    target_sources(spirv_test_counts PRIVATE ${name}.h)
endfunction()

counted_kernel(known_plain known.comp -g)
counted_kernel(known_optimised known.comp -Os --target-env vulkan1.2)
counted_kernel(known_described known.comp -gV --target-env vulkan1.1)
counted_kernel(known_hlsl known.hlsl -D -S comp -e main -Od)
counted_kernel(known_hlsl_optimised known.hlsl -D -S comp -e main -Os)
counted_kernel(spaces spaces.comp --target-env vulkan1.2)
counted_kernel(ragged ragged.comp --target-env vulkan1.1)
counted_kernel(matrices matrices.comp --target-env vulkan1.3)
counted_kernel(tensors tensors.comp -g0 --target-env vulkan1.3)

add_custom_command(OUTPUT pointers.inc DEPENDS pointers.spvasm VERBATIM
    COMMAND ${VKLAP_SPIRV_AS} --target-env spv1.3 -o pointers.spv ${CMAKE_CURRENT_SOURCE_DIR}/pointers.spvasm
    COMMAND sh -c "od -A n -v -t u4 -w4 pointers.spv | sed 's/$/,/' > pointers.inc")
target_sources(spirv_test_counts PRIVATE pointers.inc)

add_test(NAME spirv_counts COMMAND spirv_test_counts)
add_test(NAME spirv_counts_vk14 COMMAND spirv_test_counts)
set_tests_properties(spirv_counts_vk14 PROPERTIES ENVIRONMENT VKLAP_TEST_STACK=${vk14})

add_executable(spirv_test_growth test_growth.c)
target_link_libraries(spirv_test_growth PRIVATE spirv_oracle PkgConfig::CMOCKA)
add_test(NAME spirv_growth COMMAND spirv_test_growth)
