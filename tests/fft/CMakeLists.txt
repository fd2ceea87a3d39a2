crunch_add_kernel_tests(fft
  SOURCES compiled.cpp exact.cpp layouts.cpp lengths.cpp options.cpp plan.cpp real_bins.cpp LIBRARIES crunch_fft)
if(NOT Kokkos_ENABLE_CUDA)
  target_sources(crunch_fft_tests PRIVATE ptx_player.cpp)
  target_link_libraries(crunch-kernel-tests PRIVATE crunch_fft_text)
endif()
