# --replace, `vklap spirv`, the views of an inspection and the tutorial, as a user runs them.
add_executable(replace_program program.c)
target_link_libraries(replace_program PRIVATE vklap_gpu vklap_common)
target_include_directories(replace_program PRIVATE ${PROJECT_SOURCE_DIR}/layer)
add_dependencies(replace_program vklap vklap_layer vklap_demo)
if(VKLAP_SANITIZE)
    target_sources(replace_program PRIVATE ../support/sanitizers.c)
endif()

foreach(name replace refusals source tutorial)
    add_test(NAME replace.${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:vklap> $<TARGET_FILE:replace_program>
            ${VKLAP_DEPS}/vk14)
    set_tests_properties(replace.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
