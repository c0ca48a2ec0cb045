# Builds the files of assets/ into vklap_analysis, with the hashes that the page's content security policy names.
# The scripts are joined into one module, in this order, less their imports.
set(timeline_scripts describe axis viewport paint map calls timeline histogram dock spotlight pointer keys card)
list(TRANSFORM timeline_scripts PREPEND timeline/)

set(page_scripts format dom address patterns data ${timeline_scripts}
    glossary terms words table tables summary roofline inside theme main)
list(TRANSFORM page_scripts APPEND .js)

function(vklap_embed symbol)
    set(text "")
    foreach(name IN LISTS ARGN)
        set(path ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/assets/${name})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
        file(READ ${path} part)
        string(REGEX REPLACE "\nimport [^\n]*" "" part "${part}")
        string(APPEND text "${part}")
    endforeach()
    string(HEX "${text}" bytes)
    string(SHA256 hash "${text}")
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(REGEX REPLACE "(..)" "0x\\1," hash "${hash}")
    string(APPEND page_source "const char ${symbol}[] = \"${bytes}\";\n"
                              "const unsigned char ${symbol}_sha256[] = {${hash}};\n")
    set(page_source "${page_source}" PARENT_SCOPE)
endfunction()

set(page_source "")
vklap_embed(page_body body.html)
vklap_embed(page_style theme.css layout.css tables.css timeline/timeline.css inside.css print.css)
vklap_embed(page_script ${page_scripts})
file(CONFIGURE OUTPUT page_assets.c CONTENT "${page_source}" @ONLY)
target_sources(vklap_analysis PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_assets.c)

# The page's data is compressed by zlib, and turned into text by the C library's b64_ntop().
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
list(APPEND library_dependencies PkgConfig::ZLIB resolv)
target_link_libraries(vklap_analysis PUBLIC PkgConfig::ZLIB resolv)
