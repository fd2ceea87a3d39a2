crunch_in_parts(by_chirp gpu/by_chirp.cpp 2)
crunch_in_parts(in_registers gpu/in_registers.cpp 2)
crunch_in_parts(in_scratch gpu/in_scratch.cpp 2)
crunch_add_kernels(crunch_spectral
  SOURCES csd.cpp options.cpp psd.cpp spectrogram.cpp stft.cpp
          detail/channel_rows.cpp detail/in_memory.cpp detail/segment_transform.cpp
  GPU ${by_chirp} ${in_registers} ${in_scratch}
  LIBRARIES crunch_fft crunch_blas)
# This vectorises the loops of a lane, where it finds their steps to be one.
crunch_tune(-O3 detail/channel_rows.cpp detail/in_memory.cpp)
