crunch_add_kernels(crunch_tall
  SOURCES householder.cpp reduced_qr.cpp row_blocks.cpp row_tree.cpp detail/by_vendor.cpp
  CPU cpu/sweep.cpp
  GPU gpu/by_gram.cpp gpu/sweep.cpp
  LIBRARIES crunch_vendor)
