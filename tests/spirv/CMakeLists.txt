add_executable(test_spirv test_spirv.c)
vklap_shaders(test_spirv plain.comp)
vklap_shaders(test_spirv specialised.comp FLAGS -g --target-env vulkan1.3)
target_link_libraries(test_spirv PRIVATE vklap_common PkgConfig::CMOCKA)
add_test(NAME spirv COMMAND test_spirv)

# The rewriter's tests need today's validator and compiler, and a lavapipe with a device clock.
set(vk14 ${VKLAP_DEPS}/vk14)
if(NOT EXISTS ${vk14}/lib/libSPIRV-Tools-shared.so OR NOT EXISTS ${VKLAP_DEPS}/glslang16/bin/glslang)
    add_test(NAME spirv_rewrite COMMAND sh -c "echo 'VKLAP_DEPS lacks vk14 or glslang16: ./dev test adds them'; exit 77")
    set_tests_properties(spirv_rewrite PROPERTIES SKIP_RETURN_CODE 77)
    return()
endif()

include(kernels/kernels.cmake)
vklap_test_kernels(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels)
add_custom_target(spirv_kernels ALL DEPENDS ${kernels})
list(LENGTH kernels kernel_count)

add_library(spirv_modules STATIC rewrite/modules.c)
target_link_libraries(spirv_modules PUBLIC vklap_common)
add_library(spirv_oracle STATIC rewrite/oracle.c)
target_include_directories(spirv_oracle SYSTEM PRIVATE ${vk14}/include)
target_link_libraries(spirv_oracle PUBLIC spirv_modules vklap_scratch ${vk14}/lib/libSPIRV-Tools-shared.so)
foreach(program check mutate test_cases)
    add_executable(spirv_${program} rewrite/${program}.c)
    target_link_libraries(spirv_${program} PRIVATE spirv_oracle PkgConfig::CMOCKA)
endforeach()
add_test(NAME spirv_cases COMMAND spirv_test_cases)
add_test(NAME spirv_glslang COMMAND spirv_check ${kernel_count} ${kernels})
add_test(NAME spirv_mutants COMMAND spirv_mutate 1 200 ${kernels})

add_executable(spirv_test_running rewrite/test_running.c)
vklap_shaders(spirv_test_running rewrite/uneven.comp rewrite/uneven_with_barrier.comp FLAGS --target-env vulkan1.1)
target_compile_definitions(spirv_test_running PRIVATE KERNELS_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/kernels")
target_link_libraries(spirv_test_running PRIVATE spirv_modules vklap_harness)
add_dependencies(spirv_test_running spirv_kernels)
add_test(NAME spirv_running COMMAND spirv_test_running)
set_tests_properties(spirv_running PROPERTIES ENVIRONMENT VKLAP_TEST_STACK=${vk14})

add_subdirectory(count)

# Other compilers' modules come from real programs, which a build with sanitizers leaves out.
if(VKLAP_SANITIZE)
    return()
endif()

# Checks the modules of a program that has at least `least` kernels. The test is skipped without the file `needed`.
function(spirv_compiler_test name least needed)
    add_test(NAME spirv_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rewrite/compiler.sh
        ${vk14} $<TARGET_FILE:spirv_check> ${least} ${needed} ${ARGN})
    set_tests_properties(spirv_${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

set(bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set(llama ${VKLAP_DEPS}/llama/lib/libggml-vulkan.so)
set(ffmpeg ${VKLAP_DEPS}/ffmpeg9/bin/ffmpeg)
spirv_compiler_test(llama 1500 ${llama} sh -c "ln -s '${llama}' \"$MESA_SPIRV_DUMP_PATH\"")
spirv_compiler_test(naga 2 ${bin}/program_wgpu ${bin}/program_wgpu "count 1 2")
spirv_compiler_test(vkfft 2 ${bin}/program_vkfft ${bin}/program_vkfft 32 "transform 1 1")
spirv_compiler_test(zink 1 ${bin}/program_zink env MESA_LOADER_DRIVER_OVERRIDE=zink GALLIUM_DRIVER=zink
    LD_LIBRARY_PATH=${vk14}/lib LIBGL_ALWAYS_SOFTWARE=1 ${bin}/program_zink "count 1 2")
spirv_compiler_test(ffmpeg 2 ${ffmpeg} ${ffmpeg} -nostdin -v error -init_hw_device vulkan=vk:0 -filter_hw_device vk
    -f lavfi -i testsrc2=s=64x64:r=1:d=1 -vf format=yuv420p,hwupload,gblur_vulkan,scale_vulkan=32:32 -f null -)
spirv_compiler_test(tint 2 ${VKLAP_DEPS}/dawn/node_modules/webgpu node ${CMAKE_CURRENT_SOURCE_DIR}/rewrite/tint.mjs
    ${VKLAP_DEPS}/dawn ${CMAKE_CURRENT_SOURCE_DIR}/rewrite/webgpu.wgsl)
