crunch_add_kernels(crunch_square
  SOURCES determinant.cpp eig.cpp expm.cpp triangular.cpp
  CPU cpu/packs.cpp
  GPU gpu/determinant.cpp gpu/expm.cpp gpu/triangular.cpp
  LIBRARIES crunch_blas crunch_vendor)
