# The exports, each read by the program that users would read it with.
add_executable(views_scene scene.c page_scenes.c timeline_scenes.c)
target_link_libraries(views_scene PRIVATE vklap_synthetic)
add_executable(views_inspected inspected_scene.c)
target_link_libraries(views_inspected PRIVATE vklap_synthetic)
add_dependencies(views_scene vklap synthesize views_inspected)

# The further arguments are added to the test's environment.
function(add_view_test name file)
    add_test(NAME views.${name} COMMAND sh -c
        "command -v node >/dev/null || { echo 'skipped: Node.js is not installed'; exit 77; }; exec node \"$0\""
        ${CMAKE_CURRENT_SOURCE_DIR}/${file}.test.mjs)
    set(environment VKLAP=$<TARGET_FILE:vklap> VKLAP_SCENE=$<TARGET_FILE:views_scene>
        VKLAP_INSPECTED=$<TARGET_FILE:views_inspected> VKLAP_SYNTHESIZE=$<TARGET_FILE:synthesize>
        VKLAP_DEPS=${VKLAP_DEPS} ${ARGN})
    set_tests_properties(views.${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

foreach(file csv hostile inside patterns perfetto)
    add_view_test(${file} ${file})
endforeach()
foreach(browser chromium firefox)
    add_view_test(page.${browser} page VKLAP_BROWSER=${browser})
endforeach()
