# Made-up runs, which other suites and the benchmarks use too.
add_library(vklap_synthetic STATIC synthetic.c)
target_include_directories(vklap_synthetic PUBLIC . ${PROJECT_SOURCE_DIR}/analysis)
target_link_libraries(vklap_synthetic PUBLIC vklap_analysis)

add_executable(synthesize synthesize.c)
target_link_libraries(synthesize PRIVATE vklap_synthetic)

add_library(report_judge OBJECT judge.c)
target_link_libraries(report_judge PUBLIC vklap_synthetic capture_fixture)
target_link_options(report_judge INTERFACE LINKER:--wrap=identity_fill)
foreach(name counting judging properties public text timeline)
    add_executable(report_${name} test_${name}.c)
    target_link_libraries(report_${name} PRIVATE report_judge)
    add_test(NAME report.${name} COMMAND report_${name})
    set_tests_properties(report.${name} PROPERTIES TIMEOUT 120)
endforeach()
