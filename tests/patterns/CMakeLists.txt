file(GLOB_RECURSE topic_sources CONFIGURE_DEPENDS topics/*.c)
add_executable(test_patterns pattern.c expect.c rig.c ${topic_sources})
target_include_directories(test_patterns PRIVATE .)
target_link_libraries(test_patterns PRIVATE vklap_on_mock)
file(GLOB shaders CONFIGURE_DEPENDS shaders/*)
list(FILTER shaders EXCLUDE REGEX "/reduce\\.comp$")
vklap_shaders(test_patterns ${shaders})
vklap_shaders(test_patterns shaders/reduce.comp FLAGS -e reduce --source-entrypoint main)

# This only has to compile. It stands here because this suite is built with each version of the headers.
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
    add_library(layer_signatures OBJECT signatures.cpp)
    target_include_directories(layer_signatures PRIVATE ${PROJECT_SOURCE_DIR}/layer)
    target_include_directories(layer_signatures SYSTEM PRIVATE ${VKLAP_VULKAN_INCLUDE})
    target_compile_options(layer_signatures PRIVATE -Wno-parentheses)
endif()

vklap_test_layer(stutter)
add_dependencies(test_patterns stutter_layer)

# Adds a test for each source file, with one of the variables of harness.h, or none.
function(patterns_add stack variable)
    foreach(source IN LISTS ARGN)
        cmake_path(GET source STEM topic)
        add_test(NAME patterns_${topic}${stack} COMMAND test_patterns ${topic})
        set_tests_properties(patterns_${topic}${stack} PROPERTIES ENVIRONMENT "${variable}")
    endforeach()
endfunction()

patterns_add("" "" ${topic_sources})

# SwiftShader comes with Chromium. It has no calibrated clock, and it is slow, so sanitizers get only the waits.
set(swiftshader /usr/lib/chromium/vk_swiftshader_icd.json)
set(swiftshader_sources ${topic_sources})
# It also lacks the 64-bit integers that counting needs.
list(FILTER swiftshader_sources EXCLUDE REGEX "/(counting|disks|filters|memory|neighbours)\\.c$")
if(VKLAP_SANITIZE)
    list(FILTER swiftshader_sources INCLUDE REGEX "/submissions\\.c$")
endif()
if(EXISTS ${swiftshader})
    patterns_add(_swiftshader VK_DRIVER_FILES=${swiftshader} ${swiftshader_sources})
else()
    add_test(NAME patterns_swiftshader COMMAND sh -c "echo 'Chromium is missing: ./dev test installs it'; exit 77")
    set_tests_properties(patterns_swiftshader PROPERTIES SKIP_RETURN_CODE 77)
endif()

# The topics that are about order and time, and need nothing that the mock lacks.
vklap_test_personalities(patterns test_patterns boundaries queues random reuse secondaries self_check simultaneous
                         submissions timing)

# The topics in newer/ need the headers of Vulkan 1.4, whichever the layer was built with.
set(vk14 ${VKLAP_DEPS}/vk14)
set(newer_glslang ${VKLAP_DEPS}/glslang16/bin/glslang)
if(EXISTS ${vk14}/include/vulkan/vulkan_core.h AND EXISTS ${newer_glslang})
    file(GLOB newer_sources CONFIGURE_DEPENDS newer/*.c)
    target_sources(test_patterns PRIVATE ${newer_sources})
    vklap_shaders(test_patterns newer/bare.comp newer/mapped.comp)
    set(newer ${CMAKE_CURRENT_SOURCE_DIR}/newer)
    add_custom_command(OUTPUT test_patterns.shaders/heaped.comp.h adding.spv DEPENDS newer/heaped.comp newer/adding.comp
        COMMAND ${newer_glslang} --quiet --target-env vulkan1.3 --vn heaped_comp -o test_patterns.shaders/heaped.comp.h
            ${newer}/heaped.comp
        COMMAND ${newer_glslang} --quiet -V -o adding.spv ${newer}/adding.comp VERBATIM)
    target_sources(test_patterns PRIVATE test_patterns.shaders/heaped.comp.h)
    set_source_files_properties(${newer_sources} PROPERTIES COMPILE_OPTIONS "-isystem;${vk14}/include")
    # Some topics do not depend on the driver, and a sanitizer finds the same faults in the layer on either one.
    list(FILTER topic_sources EXCLUDE REGEX "/(disks|filters|memory|neighbours)\\.c$")
    if(VKLAP_SANITIZE)
        list(FILTER topic_sources INCLUDE REGEX "/(presenting|resources)\\.c$")
    endif()
    patterns_add(_vk14 VKLAP_TEST_STACK=${vk14} ${topic_sources} ${newer_sources})
else()
    add_test(NAME patterns_vk14 COMMAND sh -c "echo 'Vulkan 1.4 is not in VKLAP_DEPS: ./dev test installs it'; exit 77")
    set_tests_properties(patterns_vk14 PROPERTIES SKIP_RETURN_CODE 77)
endif()

add_test(NAME patterns_linkage COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/linkage.sh $<TARGET_FILE:vklap_layer>)
