# A program for each kind of finding, with that one fault planted, and its fixed twin.
add_library(planted_faults STATIC stage.c idle.c wasteful.c)
vklap_shaders(planted_faults salted.comp)
target_link_libraries(planted_faults PUBLIC vklap_gpu vklap_common)
add_executable(planted planted.c)
target_link_libraries(planted PRIVATE planted_faults)

add_executable(test_findings test_findings.c)
add_test(NAME findings COMMAND test_findings)
vklap_test_personalities(findings test_findings)

# For a real GPU: what each finding predicts, beside what its twin saves.
add_executable(savings savings.c)
target_link_libraries(savings PRIVATE m)

foreach(target test_findings savings)
    target_link_libraries(${target} PRIVATE vklap_on_mock)
    add_dependencies(${target} planted)
endforeach()

foreach(name joining truth)
    add_executable(test_${name} test_${name}.c)
    target_link_libraries(test_${name} PRIVATE planted_faults vklap_on_mock vklap_static)
    add_test(NAME findings.${name} COMMAND test_${name})
endforeach()
