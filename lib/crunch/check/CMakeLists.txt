# Every source of a target that links Kokkos goes through nvcc, so the one that needs it has its own.
add_library(crunch_reference STATIC reference_product.cpp)
target_link_libraries(crunch_reference PUBLIC crunch_core PRIVATE crunch_kokkoskernels)

add_library(crunch_check STATIC
  compare.cpp diff.cpp direct_spectra.cpp direct_transform.cpp fourier_sums.cpp matrices.cpp products.cpp)
target_link_libraries(crunch_check PUBLIC crunch_h5 PRIVATE crunch_reference)
