# What every target of the project is compiled with.
add_library(crunch_options INTERFACE)
target_compile_features(crunch_options INTERFACE cxx_std_20)
target_include_directories(crunch_options INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib>)
target_compile_options(crunch_options INTERFACE "$<BUILD_INTERFACE:-Wall;-Wextra>")

# Where the compiler may fuse a multiply and an add, the same input no longer gives the same bits.
target_compile_options(crunch_options INTERFACE -ffp-contract=off)

if(CRUNCH_NATIVE)
  target_compile_options(crunch_options INTERFACE -march=native)
endif()

if(CRUNCH_SANITIZE)
  target_compile_options(crunch_options INTERFACE -fsanitize=${CRUNCH_SANITIZE} -fno-sanitize-recover=all -g1)
  # With their checks unrolled too, single kernels would take a quarter of an hour to compile.
  target_compile_options(crunch_options INTERFACE -Og -DCRUNCH_COMPACT)
  target_link_options(crunch_options INTERFACE -fsanitize=${CRUNCH_SANITIZE})
endif()

# nvcc takes only one level of optimisation for the host's code, so there each target has its own in a property.
if(Kokkos_ENABLE_CUDA)
  set(CMAKE_CXX_FLAGS_RELEASE -DNDEBUG)
  set(level $<TARGET_PROPERTY:CRUNCH_OPTIMISATION>)
  add_compile_options($<$<CONFIG:Release>:$<IF:$<BOOL:${level}>,${level},-O2>>)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/kernels.cmake)
