# Made-up runs, which other suites and the benchmarks use too.
add_library(vklap_synthetic STATIC synthetic.c)
target_include_directories(vklap_synthetic PUBLIC . ${PROJECT_SOURCE_DIR}/analysis)
target_link_libraries(vklap_synthetic PUBLIC vklap_analysis)

add_executable(synthesize synthesize.c)
target_link_libraries(synthesize PRIVATE vklap_synthetic)
