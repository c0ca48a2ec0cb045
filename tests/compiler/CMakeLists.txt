# What compilers say of kernels, and the findings that follow from it: on the mock, and on Mesa's drivers over shims.
add_library(compiler_support STATIC support.c)
target_link_libraries(compiler_support PUBLIC vklap_on_mock)
foreach(name statistics)
    add_executable(test_compiler_${name} test_${name}.c)
    target_link_libraries(test_compiler_${name} PRIVATE compiler_support)
    add_test(NAME compiler_${name} COMMAND test_compiler_${name})
endforeach()
