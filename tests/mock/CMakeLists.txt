# The mock driver. To use it, set VK_ICD_FILENAMES to tests/lib/mock_icd.json in the build folder.
vklap_sources(driver_sources driver)
add_library(vklap_mock MODULE ${driver_sources})
target_link_libraries(vklap_mock PRIVATE vklap_common)
target_compile_options(vklap_mock PRIVATE -Wno-unused-parameter) # Vulkan fixes the signatures
target_link_options(vklap_mock PRIVATE LINKER:-z,nodelete)
file(GENERATE OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mock_icd.json CONTENT [[
{
    "file_format_version": "1.0.0",
    "ICD": {"library_path": "./$<TARGET_FILE_NAME:vklap_mock>", "api_version": "1.3.0"}
}
]])

# on_mock.h and json_report.h, for any suite.
add_library(vklap_on_mock STATIC on_mock.c json_report.c)
target_include_directories(vklap_on_mock PUBLIC .)
target_link_libraries(vklap_on_mock PUBLIC vklap_harness PkgConfig::CJSON)
add_dependencies(vklap_on_mock vklap_mock vklap vklap_layer)

# rig.h, expect.h and trace.h. As objects, since nothing refers to the scenarios in them.
add_library(vklap_mock_rig OBJECT rig.c expect.c trace.c)
target_link_libraries(vklap_mock_rig PUBLIC vklap_on_mock)

foreach(suite driver actions placement groups self_check safety collection clocks queues limits failures
        inside/times inside/fallbacks inside/counting vendors/personalities vendors/inferred_clock vendors/rare_use)
    string(REGEX REPLACE "[a-z_]+$" "test_\\0.c" source ${suite})
    string(REPLACE "/" "_" suite ${suite})
    add_executable(test_mock_${suite} ${source})
    target_link_libraries(test_mock_${suite} PRIVATE vklap_mock_rig)
    add_test(NAME mock_${suite} COMMAND test_mock_${suite})
endforeach()
vklap_shaders(test_mock_safety counter.comp)
vklap_shaders(test_mock_inside_fallbacks inside/barrier.comp)
