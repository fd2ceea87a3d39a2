crunch_add_kernels(crunch_ragged HOST_WORKS
  SOURCES fft.cpp gemv.cpp gram.cpp queue.cpp detail/dense_copies.cpp
  GPU gpu/gemv.cpp gpu/gram.cpp gpu/fft.cpp
  LIBRARIES crunch_blas crunch_fft crunch_pool)
