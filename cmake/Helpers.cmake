# Sets `out` to the C files of the given folders, and of those within them.
function(vklap_sources out)
    list(TRANSFORM ARGN APPEND "/*.c")
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
    set(${out} ${found} PARENT_SCOPE)
endfunction()

# Compiles GLSL files for `target`. For name.comp, `#include "name.comp.h"` defines `const uint32_t name_comp[]`.
function(vklap_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" FLAGS)
    find_program(VKLAP_GLSLANG NAMES glslangValidator glslang REQUIRED)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.shaders)
    file(MAKE_DIRECTORY ${folder})
    foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
        cmake_path(ABSOLUTE_PATH source)
        cmake_path(GET source FILENAME name)
        string(MAKE_C_IDENTIFIER ${name} symbol)
        cmake_path(GET source PARENT_PATH source_folder)
        file(GLOB included ${source_folder}/*.glsl)
        add_custom_command(
            OUTPUT ${folder}/${name}.h
            COMMAND ${VKLAP_GLSLANG} --quiet -V ${arg_FLAGS} --vn ${symbol} -o ${folder}/${name}.h ${source}
            DEPENDS ${source} ${included} VERBATIM)
        target_sources(${target} PRIVATE ${folder}/${name}.h)
    endforeach()
    target_include_directories(${target} SYSTEM PRIVATE ${folder})
endfunction()
