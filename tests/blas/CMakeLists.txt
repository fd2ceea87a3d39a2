crunch_add_kernel_tests(blas WITH_KOKKOS SOURCES gemv.cpp gram.cpp large_product.cpp matmul.cpp reference.cpp team_routines.cpp
  LIBRARIES crunch_blas crunch_kokkoskernels)
