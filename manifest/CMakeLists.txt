option(VKLAP_EXPLICIT_MANIFEST "Install the manifest that loaders before 1.3.247 need for VK_INSTANCE_LAYERS" ON)

# Writes a manifest into `folder` of the data directory. The relative path keeps every installation relocatable.
function(vklap_manifest folder switches)
    file(RELATIVE_PATH library_path
        ${CMAKE_INSTALL_FULL_DATADIR}/${folder} ${CMAKE_INSTALL_FULL_LIBDIR}/libVkLayer_vklap_profiler.so)
    set(manifest ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_DATADIR}/${folder}/VkLayer_vklap_profiler.json)
    configure_file(VkLayer_vklap_profiler.json.in ${manifest} @ONLY)
    install(FILES ${manifest} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()

# Without enable_environment, an implicit layer is on in every Vulkan process.
set(switches [[

        "enable_environment": {"VKLAP_ENABLE": "1"},
        "disable_environment": {"VKLAP_DISABLE": "1"},]])
vklap_manifest(vulkan/implicit_layer.d "${switches}")
# `vklap run` points the loader at this one.
vklap_manifest(vklap/vulkan/implicit_layer.d "${switches}")
if(VKLAP_EXPLICIT_MANIFEST)
    vklap_manifest(vulkan/explicit_layer.d "")
endif()

install(FILES vk_layer_settings.txt DESTINATION ${CMAKE_INSTALL_DOCDIR})
