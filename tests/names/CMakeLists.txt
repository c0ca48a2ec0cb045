# A library with known symbols and build id, and a stripped copy that has its symbols in a debug file.
set(build_id 0123456789abcdef)
add_library(names_holder MODULE holder.c)
target_link_options(names_holder PRIVATE LINKER:--build-id=0x${build_id} LINKER:--no-gc-sections)
set(stripped $<TARGET_FILE:names_holder>.stripped)
add_custom_command(
    TARGET names_holder POST_BUILD
    COMMAND ${CMAKE_OBJCOPY} --strip-all $<TARGET_FILE:names_holder> ${stripped}
    COMMAND ${CMAKE_OBJCOPY} --only-keep-debug $<TARGET_FILE:names_holder> ${stripped}.debug VERBATIM)

add_executable(test_names test_names.c)
target_compile_definitions(test_names PRIVATE HOLDER_PATH="$<TARGET_FILE:names_holder>" HOLDER_BUILD_ID="${build_id}")
target_link_libraries(test_names PRIVATE vklap_synthetic vklap_scratch PkgConfig::CMOCKA)
add_dependencies(test_names names_holder)
add_test(NAME names COMMAND test_names)

add_executable(test_values test_values.c)
vklap_shaders(test_values typed.comp)
target_link_libraries(test_values PRIVATE vklap_common PkgConfig::CMOCKA)
add_test(NAME names.values COMMAND test_values)

# Names as a user meets them, on lavapipe.
add_executable(names_program program.c)
target_link_libraries(names_program PRIVATE vklap_gpu vklap_common)
add_dependencies(names_program vklap vklap_layer)
if(VKLAP_SANITIZE)
    target_sources(names_program PRIVATE ../support/sanitizers.c)
endif()
foreach(name shared folder detail)
    add_test(NAME names.${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:vklap> $<TARGET_FILE:names_program>)
    set_tests_properties(names.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
