crunch_add_kernels(crunch_spectral
  SOURCES csd.cpp options.cpp psd.cpp spectrogram.cpp stft.cpp
          detail/channel_rows.cpp detail/in_memory.cpp detail/segment_transform.cpp
  GPU gpu/by_chirp.cpp gpu/in_registers.cpp gpu/in_scratch.cpp
  LIBRARIES crunch_fft crunch_blas)
# This vectorises the loops of a lane, where it finds their steps to be one.
crunch_tune(-O3 detail/channel_rows.cpp detail/in_memory.cpp)
