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

foreach(suite driver actions placement groups self_check collection clocks queues limits failures)
    add_executable(test_mock_${suite} test_${suite}.c rig.c expect.c)
    target_link_libraries(test_mock_${suite} PRIVATE vklap_on_mock)
    add_test(NAME mock_${suite} COMMAND test_mock_${suite})
endforeach()
