add_executable(bench_gpu bench_gpu.c chain.c host_costs.c)
vklap_shaders(bench_gpu blend.comp)
target_link_libraries(bench_gpu PRIVATE vklap_gpu vklap_requests)
