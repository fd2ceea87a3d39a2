crunch_add_kernels(crunch_scan
  SOURCES cumsum.cpp in_order.cpp nan_spread.cpp recursive_filter.cpp recursive_plan.cpp detail/block_starts.cpp
  CPU cpu/cumsum.cpp cpu/strands.cpp
  GPU gpu/cumsum.cpp gpu/strands.cpp
  LIBRARIES crunch_team)
# This vectorises the loops over neighbouring lines, and the look for a NaN.
crunch_tune(-O3 cpu/cumsum.cpp nan_spread.cpp)
