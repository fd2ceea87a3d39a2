set(cpu_sources cpu/network.cpp cpu/select.cpp cpu/sort.cpp)
crunch_add_kernels(crunch_selection
  SOURCES digit_search.cpp interpolate.cpp median.cpp select.cpp sort.cpp detail/running_counts.cpp
  CPU ${cpu_sources}
  GPU gpu/select.cpp gpu/sort.cpp
  LIBRARIES crunch_team)
# This vectorises the loops between numbers and their keys, and the one that interpolates.
crunch_tune(-O3 cpu/select.cpp cpu/sort.cpp)
crunch_tune("-O3;-fno-trapping-math" interpolate.cpp)
