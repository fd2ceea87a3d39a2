crunch_add_kernels(crunch_image
  SOURCES neighbourhood.cpp detail/direct.cpp detail/plan.cpp detail/stages.cpp
  CPU cpu/tiles.cpp
  GPU gpu/tiles.cpp
  LIBRARIES crunch_team)
# This vectorises the copies of rows.
crunch_tune(-O3 cpu/tiles.cpp)
