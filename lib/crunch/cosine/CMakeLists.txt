crunch_add_kernels(crunch_cosine
  SOURCES cosine.cpp large_primes.cpp summed_fft.cpp detail/by_columns.cpp detail/column_plan.cpp detail/in_memory.cpp
  CPU cpu/columns.cpp cpu/ends.cpp cpu/packs.cpp
  GPU gpu/launch.cpp gpu/long_columns.cpp
  LIBRARIES crunch_arrays crunch_fft)
