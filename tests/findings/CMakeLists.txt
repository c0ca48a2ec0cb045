# A program for each kind of finding, with that one fault planted, and its fixed twin.
add_executable(planted planted.c idle.c wasteful.c)
vklap_shaders(planted salted.comp strided.comp)
target_link_libraries(planted PRIVATE vklap_gpu vklap_common)

add_executable(test_findings test_findings.c)
add_test(NAME findings COMMAND test_findings)

# For a real GPU: what each finding predicts, beside what its twin saves.
add_executable(savings savings.c)
target_link_libraries(savings PRIVATE m)

foreach(target test_findings savings)
    target_link_libraries(${target} PRIVATE vklap_on_mock)
    add_dependencies(${target} planted)
endforeach()
