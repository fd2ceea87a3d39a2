set(cpu_sources cpu/gather.cpp cpu/hits.cpp cpu/scatter.cpp)
crunch_add_kernels(crunch_indexing
  SOURCES gather.cpp hits.cpp indices.cpp scatter.cpp search.cpp
  CPU ${cpu_sources}
  GPU gpu/gather.cpp gpu/hits.cpp gpu/scatter.cpp
  LIBRARIES crunch_team)
crunch_tune(-O3 ${cpu_sources})
