# Every source of a target that links Kokkos goes through nvcc, so the one that needs it has its own.
add_library(crunch_reference_product STATIC reference_product.cpp)
target_link_libraries(crunch_reference_product PUBLIC crunch_core PRIVATE crunch_kokkoskernels)

add_library(crunch_references STATIC
  decompositions.cpp direct_filter.cpp direct_spectra.cpp direct_transform.cpp elements.cpp fourier_sums.cpp matrices.cpp products.cpp)
target_link_libraries(crunch_references PUBLIC crunch_graph PRIVATE crunch_reference_product ${openblas_LINK_LIBRARIES})

add_library(crunch_diff STATIC compare.cpp compare_meanings.cpp diff.cpp ../h5/text_column.cpp)
target_link_libraries(crunch_diff PUBLIC crunch_h5 PRIVATE HDF5::HDF5)
