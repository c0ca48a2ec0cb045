cmake_minimum_required(VERSION 3.16)
project(consumer C)
find_package(vklap 0.1 REQUIRED)

add_executable(shared main.c)
target_link_libraries(shared PRIVATE vklap::vklap)

add_executable(static main.c)
target_link_libraries(static PRIVATE vklap::static)
