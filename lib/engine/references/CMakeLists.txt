# Every source of a target that links Kokkos goes through nvcc, so the one that needs it has its own.
add_library(crunch_reference_product STATIC
  algebra/reference_product.cpp)
target_link_libraries(crunch_reference_product PUBLIC crunch_core PRIVATE crunch_kokkoskernels)

add_library(crunch_references STATIC
  elementwise.cpp indexing.cpp integer_functions.cpp reductions.cpp scans.cpp
  algebra/reflectors.cpp algebra/square.cpp
  algebra/decompositions.cpp algebra/matrices.cpp algebra/products.cpp signals/circular_filter.cpp
  signals/direct_cosine.cpp signals/direct_neighbourhood.cpp signals/direct_filter.cpp signals/recursive_filter.cpp
  order/bins.cpp order/ranks.cpp
  signals/direct_spectra.cpp signals/direct_transform.cpp signals/fourier_sums.cpp)
target_link_libraries(crunch_references PUBLIC crunch_graph PRIVATE crunch_reference_product ${openblas_LINK_LIBRARIES})
