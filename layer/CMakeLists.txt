find_path(VKLAP_VULKAN_INCLUDE vulkan/vk_layer.h REQUIRED DOC "The Vulkan headers that the layer is built with")

vklap_sources(layer_sources .)
add_library(vklap_layer SHARED ${layer_sources})
set_target_properties(vklap_layer PROPERTIES OUTPUT_NAME VkLayer_vklap_profiler)
target_include_directories(vklap_layer SYSTEM PRIVATE ${VKLAP_VULKAN_INCLUDE})
target_include_directories(vklap_layer PRIVATE .)
vklap_shaders(vklap_layer self_check/self_check.comp)
file(GLOB roof_kernels CONFIGURE_DEPENDS roofs/kernels/*.comp)
vklap_shaders(vklap_layer ${roof_kernels})
target_link_libraries(vklap_layer PRIVATE vklap_common)
# nodelete: the capture outlives any one instance, and the loader unloads layers between them.
target_link_options(vklap_layer PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)

# Without this, a request to fetch memory for writing fetches it only for reading.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(vklap_layer PRIVATE -mprfchw)
endif()

# A hook's path crosses several files, and is worth inlining whole.
if(inlines_across_files)
    set_target_properties(vklap_layer PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
    target_compile_options(vklap_layer PRIVATE -fno-plt)
endif()
