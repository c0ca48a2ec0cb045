# Builds the kernels here into `folder`, in every SPIR-V version, and sets `out` to the files. Each has an entry point
# "main" that fills the start of the buffer at binding 0 from at most 256 bytes of push constants.
function(vklap_test_kernels out folder)
    find_program(VKLAP_GLSLANG NAMES glslangValidator glslang REQUIRED)
    find_program(VKLAP_SPIRV_AS spirv-as REQUIRED)
    file(MAKE_DIRECTORY ${folder})
    set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    set(files "")
    macro(add_kernel source minor)
        set(file ${folder}/${source}.1.${minor}.spv)
        # Debug information holds the command's paths. Relative ones give the same modules, and mutants, everywhere.
        configure_file(${here}/${source} ${folder}/${source} COPYONLY)
        add_custom_command(OUTPUT ${file} COMMAND ${ARGN} -o ${source}.1.${minor}.spv ${source}
            WORKING_DIRECTORY ${folder} DEPENDS ${folder}/${source} VERBATIM)
        list(APPEND files ${file})
    endmacro()

    # For each version: the oldest Vulkan that takes it, and a choice of debug information or optimisation. The system's
    # glslang may write invalid modules with -gVS, or from HLSL for a version after 1.3.
    set(minors 0 1 2 3 4 5 6)
    set(vulkans 1.0 1.1 1.1 1.1 1.1 1.2 1.3)
    set(styles -g -Os -g0 -gVS -g -Os -gVS)
    foreach(minor vulkan style IN ZIP_LISTS minors vulkans styles)
        set(glslang ${VKLAP_GLSLANG})
        if(style STREQUAL "-gVS")
            set(glslang ${VKLAP_DEPS}/glslang16/bin/glslang)
        endif()
        if(NOT EXISTS ${glslang})
            continue()
        endif()
        set(compile ${glslang} --quiet -V ${style} --target-env vulkan${vulkan} --target-env spirv1.${minor})
        foreach(source early.comp reduce.comp full.comp)
            add_kernel(${source} ${minor} ${compile})
        endforeach()
        if(minor LESS 4)
            add_kernel(blend.hlsl ${minor} ${compile} -D -S comp -e main)
        elseif(NOT style STREQUAL "-gVS") # the validation layer rejects that information for a device address
            add_kernel(modern.comp ${minor} ${compile})
        endif()
    endforeach()
    add_kernel(several.spvasm 0 ${VKLAP_SPIRV_AS} --target-env spv1.0)
    add_kernel(aliased.spvasm 6 ${VKLAP_SPIRV_AS} --target-env spv1.6)
    set(${out} ${files} PARENT_SCOPE)
endfunction()
