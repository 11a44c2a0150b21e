# A project of its own, built against an installed waiops.
cmake_minimum_required(VERSION 3.16)
project(decode C)
find_package(waiops 0.1 REQUIRED)

add_executable(decode decode.c)
target_link_libraries(decode PRIVATE waiops::waiops)

add_executable(decode-static decode.c)
target_link_libraries(decode-static PRIVATE waiops::static)
