foreach(name diff gate)
    add_executable(test_${name} test_${name}.c)
    target_link_libraries(test_${name} PRIVATE vklap_synthetic vklap_harness)
    target_compile_options(test_${name} PRIVATE -Wno-missing-field-initializers)
    add_test(NAME ${name} COMMAND test_${name})
endforeach()

add_executable(watch_player player.c)
target_link_libraries(watch_player PRIVATE vklap_synthetic)
add_executable(watch_workload workload.c)
target_link_libraries(watch_workload PRIVATE vklap_gpu vklap_common)

# For a real GPU, so it is no test.
configure_file(diff_trial ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/diff_trial COPYONLY)

foreach(script diff gate top metrics retention scrape)
    add_test(NAME watch_${script} COMMAND
        ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${PROJECT_BINARY_DIR} ${VKLAP_DEPS}/prometheus/usr/bin)
    set_tests_properties(watch_${script} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
