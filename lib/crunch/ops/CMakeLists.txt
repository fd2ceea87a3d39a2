# Every source of a target that links Kokkos goes through nvcc, so those that need none have their own.
add_library(crunch_host_ops STATIC generate.cpp merge.cpp operands.cpp window.cpp)
target_link_libraries(crunch_host_ops PUBLIC crunch_stream crunch_check)

add_library(crunch_ops STATIC gemv.cpp gram.cpp ragged.cpp transform.cpp)
target_link_libraries(crunch_ops PUBLIC crunch_host_ops PRIVATE crunch_ragged)
