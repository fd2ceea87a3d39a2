set(cpu_sources cpu/gather.cpp cpu/hits.cpp)
crunch_add_kernels(crunch_indexing
  SOURCES gather.cpp hits.cpp indices.cpp search.cpp
  CPU ${cpu_sources}
  GPU gpu/gather.cpp gpu/hits.cpp
  LIBRARIES crunch_team)
crunch_tune(-O3 ${cpu_sources})
