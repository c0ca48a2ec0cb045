add_executable(vklap_demo heat.c)
vklap_shaders(vklap_demo burn.comp diffuse.comp find_peak.comp)
target_link_libraries(vklap_demo PRIVATE vklap_gpu)
set_target_properties(vklap_demo PROPERTIES OUTPUT_NAME heat RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/demo)
