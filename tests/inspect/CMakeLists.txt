add_executable(inspect_program program.c)
target_link_libraries(inspect_program PRIVATE vklap_gpu)
add_dependencies(inspect_program vklap_product)
if(VKLAP_SANITIZE)
    target_sources(inspect_program PRIVATE ../support/sanitizers.c)
endif()

foreach(name known endless)
    add_test(NAME inspect.${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:vklap> $<TARGET_FILE:inspect_program>)
    set_tests_properties(inspect.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
