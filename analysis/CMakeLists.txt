# The part that the layer links too. It needs libc alone.
vklap_sources(core_sources base capture profile settings spirv)
add_library(vklap_core STATIC ${core_sources})
target_include_directories(vklap_core PUBLIC . include)
target_link_libraries(vklap_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
