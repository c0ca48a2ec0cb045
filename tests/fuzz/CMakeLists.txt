# Built with: -DCMAKE_C_COMPILER=clang -DVKLAP_SANITIZE=address,undefined,fuzzer-no-link
# For a long run, in the build folder: tests/bin/fuzz_capture tests/fuzz/capture
if(NOT VKLAP_SANITIZE MATCHES "fuzzer-no-link")
    return()
endif()

foreach(parser capture elf rewrite settings spirv)
    add_executable(fuzz_${parser} fuzz_${parser}.c)
    target_link_libraries(fuzz_${parser} PRIVATE vklap_common)
    target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${parser})
    add_test(NAME fuzz.${parser} COMMAND fuzz_${parser} -seed=1 -max_total_time=10 -timeout=20 ${parser})
endforeach()

foreach(seed format-1 format-1-part format-2)
    configure_file(../capture/kept/${seed}.vklap capture/${seed} COPYONLY)
endforeach()
configure_file(settings_seed.txt settings/seed COPYONLY)
find_program(VKLAP_GLSLANG NAMES glslangValidator glslang REQUIRED)
file(GLOB shaders CONFIGURE_DEPENDS ../spirv/*.comp)
foreach(shader IN LISTS shaders)
    cmake_path(GET shader STEM name)
    add_custom_command(
        TARGET fuzz_spirv POST_BUILD VERBATIM
        COMMAND ${VKLAP_GLSLANG} --quiet -V -g --target-env vulkan1.3 -o spirv/${name} ${shader})
endforeach()

include(../spirv/kernels/kernels.cmake)
vklap_test_kernels(kernels ${CMAKE_CURRENT_BINARY_DIR}/rewrite)
target_sources(fuzz_rewrite PRIVATE ${kernels})
foreach(name known spaces matrices tensors)
    add_custom_command(
        TARGET fuzz_rewrite POST_BUILD VERBATIM
        COMMAND ${VKLAP_DEPS}/glslang16/bin/glslang --quiet -V --target-env vulkan1.3 -o rewrite/${name}
                ${CMAKE_CURRENT_SOURCE_DIR}/../spirv/count/${name}.comp)
endforeach()
add_dependencies(fuzz_elf names_holder)
add_custom_command(TARGET fuzz_elf POST_BUILD VERBATIM
                   COMMAND ${CMAKE_OBJCOPY} --strip-debug $<TARGET_FILE:names_holder> elf/seed)
