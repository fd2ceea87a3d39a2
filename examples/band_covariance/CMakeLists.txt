# A project of its own, for an installed h5crunch:
#
#   cmake -S examples/band_covariance -B build-example -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build build-example && build-example/band-covariance
cmake_minimum_required(VERSION 3.22)
project(band_covariance LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
find_package(crunch 0.1 REQUIRED)

add_executable(band-covariance main.cpp)
target_link_libraries(band-covariance PRIVATE crunch::kernels)
