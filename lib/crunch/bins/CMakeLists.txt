crunch_add_kernels(crunch_bins
  SOURCES counts.cpp entries.cpp sums.cpp
  CPU cpu/sums.cpp
  GPU gpu/counts.cpp gpu/sums.cpp
  LIBRARIES crunch_blas crunch_selection)
# This vectorises the entries of numbered bins.
crunch_tune(-O3 entries.cpp)
