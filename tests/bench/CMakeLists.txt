add_executable(bench_gpu bench_gpu.c chain.c host_costs.c)
vklap_shaders(bench_gpu blend.comp)
target_link_libraries(bench_gpu PRIVATE vklap_gpu vklap_requests)

vklap_test_layer(bypass)
add_dependencies(bench_gpu bypass_layer)

add_executable(bench_rewrite bench_rewrite.c ../spirv/rewrite/modules.c)
vklap_shaders(bench_rewrite ../spirv/kernels/reduce.comp ../spirv/kernels/full.comp)
target_link_libraries(bench_rewrite PRIVATE vklap_common)

# Only that the benchmarks run, and that every dispatch in them is recorded: no figure is judged.
find_program(PYTHON python3)
file(GLOB lavapipe /usr/share/vulkan/icd.d/lvp_icd*.json)
if(PYTHON AND lavapipe AND NOT VKLAP_SANITIZE)
    add_test(NAME bench_runs COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/bench --build ${PROJECT_BINARY_DIR}
        --deps ${CMAKE_CURRENT_BINARY_DIR} --small --repeats 1 chains grids accuracy host startup small-costs
        tools scaling library runs)
    list(JOIN lavapipe ":" drivers)
    set_tests_properties(bench_runs PROPERTIES ENVIRONMENT VK_DRIVER_FILES=${drivers})
endif()
