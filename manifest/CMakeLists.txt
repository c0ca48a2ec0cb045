option(VKLAP_EXPLICIT_MANIFEST "Install the manifest that loaders before 1.3.247 need for VK_INSTANCE_LAYERS" ON)

# Writes a manifest into `folder` of the data directory. The relative path keeps every installation relocatable.
function(vklap_manifest folder enable_variable)
    # Without enable_environment, an implicit layer is on in every Vulkan process.
    if(enable_variable)
        string(CONCAT switches
            "\n        \"enable_environment\": {\"${enable_variable}\": \"1\"},"
            "\n        \"disable_environment\": {\"VKLAP_DISABLE\": \"1\"},"
            "\n        \"pre_instance_functions\": "
            "{\"vkEnumerateInstanceExtensionProperties\": \"vklap_EnumerateInstanceExtensionProperties\"},")
    endif()
    file(RELATIVE_PATH library_path
        ${CMAKE_INSTALL_FULL_DATADIR}/${folder} ${CMAKE_INSTALL_FULL_LIBDIR}/libVkLayer_vklap_profiler.so)
    set(manifest ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_DATADIR}/${folder}/VkLayer_vklap_profiler.json)
    configure_file(VkLayer_vklap_profiler.json.in ${manifest} @ONLY)
    install(FILES ${manifest} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()

vklap_manifest(vulkan/implicit_layer.d VKLAP_ENABLE)
# `vklap run` points the loader at this one, and switches on no other copy.
vklap_manifest(vklap/vulkan/implicit_layer.d VKLAP_RUN)
if(VKLAP_EXPLICIT_MANIFEST)
    vklap_manifest(vulkan/explicit_layer.d "")
endif()

install(FILES vk_layer_settings.txt DESTINATION ${CMAKE_INSTALL_DOCDIR})
