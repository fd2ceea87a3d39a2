# A project of its own, for an installed h5crunch:
#
#   cmake -S examples/principal_tone -B build-example -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build build-example && build-example/principal-tone
cmake_minimum_required(VERSION 3.22)
project(principal_tone LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
find_package(crunch 0.2 REQUIRED)

add_executable(principal-tone main.cpp)
target_link_libraries(principal-tone PRIVATE crunch::crunch)
