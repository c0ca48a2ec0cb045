# The exports, each read by the program that users would read it with.
add_executable(views_scene scene.c)
target_link_libraries(views_scene PRIVATE vklap_synthetic)
add_executable(views_inspected inspected_scene.c)
target_link_libraries(views_inspected PRIVATE vklap_synthetic)
add_dependencies(views_scene vklap synthesize views_inspected)

foreach(name csv perfetto page page_large hostile inside)
    add_test(NAME views.${name} COMMAND sh -c
        "command -v node >/dev/null || { echo 'skipped: Node.js is not installed'; exit 77; }; exec node \"$0\""
        ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.mjs)
    set(environment VKLAP=$<TARGET_FILE:vklap> VKLAP_SCENE=$<TARGET_FILE:views_scene>
        VKLAP_INSPECTED=$<TARGET_FILE:views_inspected> VKLAP_SYNTHESIZE=$<TARGET_FILE:synthesize> VKLAP_DEPS=${VKLAP_DEPS})
    set_tests_properties(views.${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
