# Small programs on real engines, for these tests and for the benchmarks. One whose engine is absent is not built.
add_library(vklap_requests STATIC requests.c)
target_include_directories(vklap_requests PUBLIC . ${PROJECT_SOURCE_DIR}/common)

function(real_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "INCLUDE;LINK")
    add_executable(program_${name} ${name}.c)
    target_include_directories(program_${name} SYSTEM PRIVATE ${arg_INCLUDE})
    target_link_libraries(program_${name} PRIVATE vklap_requests ${arg_LINK} m)
endfunction()

set(tiny_model ${CMAKE_CURRENT_BINARY_DIR}/tiny.gguf)
if(EXISTS ${VKLAP_DEPS}/llama/include/llama.h)
    set(llama ${VKLAP_DEPS}/llama)
    file(GLOB llama_libraries ${llama}/lib/libllama.*.so ${llama}/lib/libggml.*.so ${llama}/lib/libggml-base.so)
    real_program(llama INCLUDE ${llama}/include LINK ${llama_libraries} ${CMAKE_DL_LIBS})
    real_program(llama_model INCLUDE ${llama}/include LINK ${llama}/lib/libggml-base.so)
    add_custom_command(TARGET program_llama_model POST_BUILD
        COMMAND program_llama_model tiny q4_0 ${tiny_model} VERBATIM)
endif()

if(EXISTS ${VKLAP_DEPS}/wgpu/lib/libwgpu_native.so)
    real_program(wgpu INCLUDE ${VKLAP_DEPS}/wgpu/include LINK ${VKLAP_DEPS}/wgpu/lib/libwgpu_native.so)
endif()

find_path(VKFFT_INCLUDE vkFFT.h)
find_path(GLSLANG_C_INCLUDE glslang_c_interface.h PATH_SUFFIXES glslang/Include)
pkg_check_modules(GLSLANG QUIET glslang spirv SPIRV-Tools)
if(VKFFT_INCLUDE AND GLSLANG_C_INCLUDE AND GLSLANG_FOUND)
    enable_language(CXX)
    # VkFFT lists glslang's limits by position, for a release with fewer of them. Give it glslang's own.
    file(READ ${VKFFT_INCLUDE}/vkFFT.h header)
    string(REGEX REPLACE "default_resource = {[^;]*;"
        "default_resource = *glslang_default_resource();" header "${header}")
    file(GENERATE OUTPUT vkfft/vkFFT.h CONTENT "${header}")
    real_program(vkfft INCLUDE ${CMAKE_CURRENT_BINARY_DIR}/vkfft ${GLSLANG_C_INCLUDE} LINK vklap_gpu
        -Wl,--start-group ${GLSLANG_LDFLAGS} -lglslang-default-resource-limits -Wl,--end-group)
    target_sources(program_vkfft PRIVATE vkfft_plan.cpp)
    # VkFFT is one vast header that only generates shaders: optimising or checking it would take minutes.
    set_source_files_properties(vkfft_plan.cpp PROPERTIES COMPILE_OPTIONS "-O0;-g0;-Wno-shadow;-fno-sanitize=all")
endif()

pkg_check_modules(OPENGL QUIET IMPORTED_TARGET egl opengl)
if(OPENGL_FOUND)
    real_program(zink LINK PkgConfig::OPENGL)
endif()

pkg_check_modules(PLACEBO QUIET IMPORTED_TARGET libplacebo)
if(PLACEBO_FOUND)
    real_program(placebo LINK PkgConfig::PLACEBO)
endif()

add_subdirectory(${PROJECT_SOURCE_DIR}/docs/demo ${PROJECT_BINARY_DIR}/docs/demo)

find_program(NODE node)

# A sanitized layer cannot be loaded into programs that are not.
if(NOT VKLAP_SANITIZE)
    add_executable(test_programs test_programs.c)
    target_compile_definitions(test_programs PRIVATE
        DEPS_FOLDER="${VKLAP_DEPS}" BIN_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" DEMO_PATH="$<TARGET_FILE:vklap_demo>"
        SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" NODE_PATH="${NODE}"
        TINY_MODEL="${tiny_model}" SHADER_CACHE="${CMAKE_CURRENT_BINARY_DIR}/shader-cache")
    target_link_libraries(test_programs PRIVATE vklap_on_mock)
    foreach(name ffmpeg5 ffmpeg9 llama llama_vk14 vkfft wgpu wgpu_py dawn dawn_named tfjs placebo zink vkcube demo)
        add_test(NAME programs_${name} COMMAND test_programs ${name})
        set_tests_properties(programs_${name} PROPERTIES SKIP_RETURN_CODE 77)
    endforeach()
    # FFmpeg 5 does not run on the newer lavapipe, even alone.
    foreach(name vkfft wgpu zink)
        add_test(NAME programs_${name}_vk14 COMMAND test_programs ${name} ${VKLAP_DEPS}/vk14)
        set_tests_properties(programs_${name}_vk14 PROPERTIES SKIP_RETURN_CODE 77)
    endforeach()
endif()
