crunch_in_parts(circular gpu/circular.cpp 2)
crunch_add_kernels(crunch_filter
  SOURCES circular.cpp filter.cpp plan.cpp zero_taps.cpp
          detail/blocks_in_memory.cpp detail/direct.cpp detail/mender.cpp detail/responses.cpp
  CPU cpu/blocks.cpp cpu/direct.cpp
  GPU gpu/direct.cpp gpu/blocks.cpp ${circular}
  LIBRARIES crunch_arrays crunch_fft)
# This vectorises the loops of a lone lane.
crunch_tune(-O3 circular.cpp zero_taps.cpp detail/blocks_in_memory.cpp detail/mender.cpp)
