add_executable(test_diff test_diff.c)
target_link_libraries(test_diff PRIVATE vklap_synthetic vklap_harness)
target_compile_options(test_diff PRIVATE -Wno-missing-field-initializers)
add_test(NAME diff COMMAND test_diff)

add_executable(watch_player player.c)
target_link_libraries(watch_player PRIVATE vklap_synthetic)
add_executable(watch_workload workload.c)
target_link_libraries(watch_workload PRIVATE vklap_gpu)

# For a real GPU, so it is no test.
configure_file(diff_trial ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/diff_trial COPYONLY)

foreach(script diff top metrics retention scrape)
    add_test(NAME watch_${script} COMMAND
        ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${PROJECT_BINARY_DIR} ${VKLAP_DEPS}/prometheus/usr/bin)
    set_tests_properties(watch_${script} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
