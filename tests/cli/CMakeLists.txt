add_executable(cli_program program.c)
target_link_libraries(cli_program PRIVATE vklap_gpu)
add_dependencies(cli_program vklap_product vklap_mock)
if(VKLAP_SANITIZE)
    target_sources(cli_program PRIVATE ../support/sanitizers.c)
endif()

foreach(name options run runs diagnosis doctor completion)
    add_test(NAME cli.${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:vklap> $<TARGET_FILE:cli_program>
            $<TARGET_FILE:vklap_mock>)
    set_tests_properties(cli.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

foreach(part lavapipe lavapipe_vk14 honest_mock lying_mock failures)
    add_test(NAME cli.verify_${part}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/verify.sh $<TARGET_FILE:vklap> ${part} $<TARGET_FILE:vklap_mock>
            ${VKLAP_DEPS}/vk14)
    set_tests_properties(cli.verify_${part} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
