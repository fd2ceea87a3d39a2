add_library(crunch_spectral STATIC
  channel_rows.cpp csd.cpp options.cpp psd.cpp segment_transform.cpp spectrogram.cpp stft.cpp detail/in_memory.cpp)
foreach(lane_kernels detail/by_chirp.cpp detail/in_registers.cpp detail/in_scratch.cpp)
  crunch_add_in_parts(crunch_spectral ${lane_kernels} 2)
  crunch_compact_on_cpu(${lane_kernels})
endforeach()
target_include_directories(crunch_spectral PRIVATE ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(crunch_spectral PUBLIC crunch_fft crunch_blas)

if(NOT Kokkos_ENABLE_CUDA)
  # This vectorises the loops of a lane, where it finds their steps to be one.
  # GCC 12 crashes if such a source meets the sanitizer builds' precompiled header.
  set_source_files_properties(channel_rows.cpp detail/in_memory.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
endif()
