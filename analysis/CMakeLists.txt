pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
set(library_dependencies Threads::Threads m ${CMAKE_DL_LIBS})

# The whole library with its internal symbols in reach, for the command and the tests.
vklap_sources(analysis_sources api diff names render report timeline)
add_library(vklap_analysis STATIC ${analysis_sources} $<TARGET_OBJECTS:vklap_common>)
target_include_directories(vklap_analysis PUBLIC . api/include ../common)
target_link_libraries(vklap_analysis PUBLIC ${library_dependencies})
include(render/page/assets.cmake)

# libvklap is one object in which only the public symbols are global, so that the static library's internal names
# cannot clash with a program's.
set(public_object ${CMAKE_CURRENT_BINARY_DIR}/vklap.o)
add_custom_command(
    OUTPUT ${public_object}
    COMMAND ${CMAKE_LINKER} -r -o ${public_object} --whole-archive $<TARGET_FILE:vklap_analysis>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${public_object}
    DEPENDS vklap_analysis VERBATIM)
add_custom_target(vklap_public_object DEPENDS ${public_object})
foreach(kind shared static)
    string(TOUPPER ${kind} type)
    add_library(vklap_${kind} ${type} ${public_object})
    add_dependencies(vklap_${kind} vklap_public_object)
    set_target_properties(vklap_${kind} PROPERTIES
        OUTPUT_NAME vklap LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
    target_include_directories(vklap_${kind} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/api/include>)
    target_link_libraries(vklap_${kind} PRIVATE ${library_dependencies})
endforeach()
set_target_properties(vklap_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# Its writer's thread may outlive a dlclose().
target_link_options(vklap_shared PRIVATE LINKER:-z,nodelete)

vklap_sources(cli_sources cli)
add_executable(vklap ${cli_sources})
# `vklap doctor` takes Vulkan's headers, and opens the loader only when it runs.
find_path(VKLAP_VULKAN_INCLUDE vulkan/vulkan_core.h REQUIRED)
target_include_directories(vklap SYSTEM PRIVATE ${VKLAP_VULKAN_INCLUDE})
vklap_shaders(vklap cli/verify/trial.comp)
# SPIRV-Tools has a C interface, but is written in C++.
find_library(VKLAP_SPIRV_TOOLS NAMES libSPIRV-Tools.a SPIRV-Tools REQUIRED)
target_link_libraries(vklap PRIVATE vklap_analysis PkgConfig::NCURSES ${VKLAP_SPIRV_TOOLS} -l:libstdc++.so.6)
if(inlines_across_files)
    # A lap's path crosses a dozen files. The library's objects must suit any linker, so the command compiles its own.
    target_sources(vklap PRIVATE ${analysis_sources} $<TARGET_PROPERTY:vklap_common,SOURCES>)
    set_target_properties(vklap PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
    target_compile_options(vklap PRIVATE -O3)
endif()
file(RELATIVE_PATH data_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
file(RELATIVE_PATH layer_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/libVkLayer_vklap_profiler.so)
target_compile_definitions(vklap PRIVATE
    VKLAP_DATA_FROM_BIN="${data_from_bin}" VKLAP_LAYER_FROM_BIN="${layer_from_bin}")
