# The mock driver. To use it, set VK_ICD_FILENAMES to tests/lib/mock_icd.json in the build folder.
vklap_sources(driver_sources driver)
add_library(vklap_mock MODULE ${driver_sources})
target_link_libraries(vklap_mock PRIVATE vklap_core)
target_compile_options(vklap_mock PRIVATE -Wno-unused-parameter) # Vulkan fixes the signatures
target_link_options(vklap_mock PRIVATE LINKER:-z,nodelete)
file(GENERATE OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mock_icd.json CONTENT [[
{
    "file_format_version": "1.0.0",
    "ICD": {"library_path": "./$<TARGET_FILE_NAME:vklap_mock>", "api_version": "1.3.0"}
}
]])
