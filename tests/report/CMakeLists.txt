# Made-up runs, which other suites and the benchmarks use too.
add_library(vklap_synthetic STATIC synthetic.c synthetic_load.c)
target_include_directories(vklap_synthetic PUBLIC . ${PROJECT_SOURCE_DIR}/common)
target_link_libraries(vklap_synthetic PUBLIC vklap_analysis)

add_executable(synthesize synthesize.c)
target_link_libraries(synthesize PRIVATE vklap_synthetic)

add_library(report_judge OBJECT judge.c modelled.c)
target_link_libraries(report_judge PUBLIC vklap_synthetic capture_fixture)
target_link_options(report_judge INTERFACE LINKER:--wrap=identity_fill)
foreach(source counting faults inspection instruments judging limits overhead passes properties public recurrence text truth
        walk/relay walk/timeline)
    get_filename_component(name ${source} NAME)
    get_filename_component(folder ./${source} DIRECTORY)
    add_executable(report_${name} ${folder}/test_${name}.c)
    target_link_libraries(report_${name} PRIVATE report_judge PkgConfig::CJSON)
    add_test(NAME report.${name} COMMAND report_${name})
    set_tests_properties(report.${name} PROPERTIES TIMEOUT 120)
endforeach()

# Debian's own Python, which has the packages that ./dev installs.
find_program(VKLAP_SYSTEM_PYTHON python3 HINTS /usr/bin)
if(VKLAP_SYSTEM_PYTHON)
    add_test(NAME report.command
             COMMAND ${VKLAP_SYSTEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/test_command.py $<TARGET_FILE:vklap>
                     $<TARGET_FILE:synthesize> ${PROJECT_SOURCE_DIR}/docs/report.schema.json)
else()
    add_test(NAME report.command COMMAND sh -c "echo 'python3 is not installed'; exit 77")
endif()
set_tests_properties(report.command PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
