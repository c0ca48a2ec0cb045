option(VKLAP_EXPLICIT_MANIFEST "Install the explicit manifest, which loaders before 1.3.247 need for VK_INSTANCE_LAYERS" ON)

# A relative path keeps the build tree and every installation relocatable.
file(RELATIVE_PATH library_path
    ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/implicit_layer.d ${CMAKE_INSTALL_FULL_LIBDIR}/libVkLayer_vklap_profiler.so)

function(vklap_manifest kind switches)
    configure_file(VkLayer_vklap_profiler.json.in
        ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_DATADIR}/vulkan/${kind}_layer.d/VkLayer_vklap_profiler.json @ONLY)
endfunction()

vklap_manifest(explicit "")
# Without enable_environment, an implicit layer is on in every Vulkan process.
vklap_manifest(implicit [[

        "enable_environment": {"VKLAP_ENABLE": "1"},
        "disable_environment": {"VKLAP_DISABLE": "1"},]])
