# A sanitized layer cannot be loaded into FFmpeg.
if(VKLAP_SANITIZE)
    return()
endif()
foreach(name deb clone)
    add_test(NAME install.${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
    set_tests_properties(install.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
