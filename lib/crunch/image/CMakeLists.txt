crunch_add_kernels(crunch_image
  SOURCES neighbourhood.cpp detail/direct.cpp detail/plan.cpp detail/stages.cpp
  CPU cpu/tiles.cpp
  GPU gpu/strips.cpp gpu/tiles.cpp
  LIBRARIES crunch_team)
# These vectorise the copies of rows, and truncation. They change no result.
crunch_tune("-O3;-fno-trapping-math" cpu/tiles.cpp)
