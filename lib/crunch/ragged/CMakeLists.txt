set(lane_kernels gemv.cpp gram.cpp pooled_fft.cpp)
add_library(crunch_ragged STATIC ${lane_kernels} dense_copies.cpp fft.cpp queue.cpp)
target_link_libraries(crunch_ragged PUBLIC crunch_blas crunch_fft crunch_pool)
crunch_compact_on_cpu(${lane_kernels})
