crunch_add_kernels(crunch_tall
  SOURCES householder.cpp row_blocks.cpp row_tree.cpp detail/by_vendor.cpp
  CPU cpu/sweep.cpp
  GPU gpu/sweep.cpp
  LIBRARIES crunch_vendor)
