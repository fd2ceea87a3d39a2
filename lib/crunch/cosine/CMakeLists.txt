crunch_add_kernels(crunch_cosine
  SOURCES cosine.cpp detail/in_memory.cpp
  CPU cpu/ends.cpp cpu/packs.cpp
  GPU gpu/launch.cpp
  LIBRARIES crunch_fft)
