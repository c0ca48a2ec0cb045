add_executable(vklap_demo heat.c)
vklap_shaders(vklap_demo burn.comp diffuse.comp find_peak.comp)
target_link_libraries(vklap_demo PRIVATE vklap_gpu)
set_target_properties(vklap_demo PROPERTIES OUTPUT_NAME heat RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/demo)

# The second program, whose kernel carries its source. The tutorial's two fixes are built beside it, for --replace.
add_executable(vklap_demo_transpose transpose.c)
vklap_shaders(vklap_demo_transpose transpose.comp FLAGS -g)
target_link_libraries(vklap_demo_transpose PRIVATE vklap_gpu)
set_target_properties(vklap_demo_transpose PROPERTIES
    OUTPUT_NAME transpose RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/demo)
foreach(fix transpose_tiled transpose_padded)
    set(module ${PROJECT_BINARY_DIR}/demo/${fix}.spv)
    add_custom_command(OUTPUT ${module} COMMAND ${VKLAP_GLSLANG} --quiet -V -g ${fix}.comp -o ${module}
        DEPENDS ${fix}.comp WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
    target_sources(vklap_demo_transpose PRIVATE ${module})
endforeach()
add_dependencies(vklap_demo vklap_demo_transpose)
