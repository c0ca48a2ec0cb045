# What `cmake --install` and CPack put in place, besides the manifests. No installed file holds the prefix.
include(CMakePackageConfigHelpers)
set(templates ${CMAKE_CURRENT_LIST_DIR}/package)
set(generated ${PROJECT_BINARY_DIR}/package)

add_custom_target(vklap_product ALL)
add_dependencies(vklap_product vklap vklap_layer vklap_shared vklap_static)

install(TARGETS vklap)
install(TARGETS vklap_layer LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS vklap_shared vklap_static)
install(DIRECTORY analysis/api/include/vklap TYPE INCLUDE)
install(DIRECTORY docs TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)
install(FILES LICENSE TYPE DOC RENAME copyright)

install(FILES ${templates}/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME vklap)
install(FILES ${templates}/completion.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d RENAME vklap.fish)
# Debian's zsh looks in the first folder under /usr, and in the second under /usr/local, as other systems do.
foreach(folder vendor-completions site-functions)
    install(FILES ${templates}/completion.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder} RENAME _vklap)
endforeach()

# The command writes the man page's middle, so a cross build with no emulator has none.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    configure_file(${templates}/vklap.1.in ${generated}/vklap.1.in @ONLY)
    add_custom_command(
        OUTPUT ${generated}/vklap.1
        COMMAND vklap manual > commands.roff
        COMMAND sed -e "/^[.]so commands.roff/{r commands.roff" -e "d}" vklap.1.in > vklap.1
        DEPENDS vklap ${generated}/vklap.1.in WORKING_DIRECTORY ${generated} VERBATIM)
    add_custom_target(vklap_man_page DEPENDS ${generated}/vklap.1)
    add_dependencies(vklap_product vklap_man_page)
    install(FILES ${generated}/vklap.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(static_links -lz -lresolv -lm -ldl -pthread)
list(JOIN static_links " " static_link_flags)
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${templates}/vklap.pc.in ${generated}/vklap.pc @ONLY)
configure_file(${templates}/vklapConfig.cmake.in ${generated}/vklapConfig.cmake @ONLY)
write_basic_package_version_file(${generated}/vklapConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${generated}/vklap.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${generated}/vklapConfig.cmake ${generated}/vklapConfigVersion.cmake
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/vklap)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The vklap project")
set(CPACK_PACKAGE_DESCRIPTION "Times every compute dispatch of an unmodified Vulkan program, and says what to fix first.
Holds the vklap command, its Vulkan layer, and libvklap with its header.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libvulkan1)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS zlib1g-dev)
include(CPack)
