crunch_in_parts(fft gpu/fft.cpp 2)
crunch_add_kernels(crunch_ragged
  SOURCES fft.cpp gemv.cpp gram.cpp queue.cpp detail/dense_copies.cpp
  GPU gpu/gemv.cpp gpu/gram.cpp ${fft}
  LIBRARIES crunch_blas crunch_fft crunch_pool)
