add_executable(routes routes.c program.c)
target_link_libraries(routes PRIVATE vklap_shared vklap_harness)
target_compile_definitions(routes PRIVATE
    CMAKE_PROGRAM="${CMAKE_COMMAND}" BIN_FOLDER="${CMAKE_INSTALL_BINDIR}" LIB_FOLDER="${CMAKE_INSTALL_LIBDIR}"
    DATA_FOLDER="${CMAKE_INSTALL_DATADIR}")
add_dependencies(routes vklap_product)

add_test(NAME routes.system_loader COMMAND routes)
add_test(NAME routes.loader_1.4 COMMAND routes)
set_tests_properties(routes.loader_1.4 PROPERTIES ENVIRONMENT VKLAP_TEST_STACK=${VKLAP_DEPS}/vk14 SKIP_RETURN_CODE 77)
