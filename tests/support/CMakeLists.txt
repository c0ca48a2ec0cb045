pkg_check_modules(VULKAN REQUIRED IMPORTED_TARGET vulkan)

# scratch.h: a test's own files.
add_library(vklap_scratch STATIC scratch.c)
target_include_directories(vklap_scratch PUBLIC .)
target_link_libraries(vklap_scratch PUBLIC vklap_common)

# gpu.h: short Vulkan programs, with no need for cmocka or vklap.
file(GLOB gpu_sources CONFIGURE_DEPENDS gpu*.c)
add_library(vklap_gpu STATIC ${gpu_sources})
vklap_shaders(vklap_gpu work.comp)
target_include_directories(vklap_gpu PUBLIC .)
target_link_libraries(vklap_gpu PUBLIC PkgConfig::VULKAN Threads::Threads)

# harness.h and captured.h: such a program under the layer, and the records that it leaves.
file(GLOB harness_sources CONFIGURE_DEPENDS harness*.c captured*.c inside.c)
add_library(vklap_harness STATIC ${harness_sources})
target_compile_definitions(vklap_harness PRIVATE HARNESS_DATA_FOLDER="${CMAKE_INSTALL_DATADIR}")
target_link_libraries(vklap_harness PUBLIC vklap_gpu vklap_scratch PkgConfig::CMOCKA)
add_dependencies(vklap_harness vklap_layer)
if(CMAKE_CROSSCOMPILING_EMULATOR) # an emulated program cannot start another by itself
    target_compile_definitions(vklap_harness PUBLIC HARNESS_EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}")
endif()
if(VKLAP_SANITIZE)
    target_compile_definitions(vklap_harness PUBLIC HARNESS_SANITIZED=1)
    # Only for programs: a library of objects would bring a second copy.
    target_sources(vklap_harness INTERFACE
        $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${CMAKE_CURRENT_SOURCE_DIR}/sanitizers.c>)
endif()
