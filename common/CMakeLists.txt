# What the layer and the library share. It needs libc alone.
vklap_sources(common_sources .)
add_library(vklap_common STATIC ${common_sources})
target_include_directories(vklap_common PUBLIC .)
target_link_libraries(vklap_common PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
