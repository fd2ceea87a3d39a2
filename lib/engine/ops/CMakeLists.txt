# Every source of a target that links Kokkos goes through nvcc, so those that need none have their own.
add_library(crunch_host_ops STATIC
  operands.cpp algebra/coefficients.cpp algebra/right_sides.cpp arrays/reshaped_axes.cpp signals/filter_design.cpp
  signals/frequency_axes.cpp signals/named_window.cpp signals/recording.cpp signals/transform_stages.cpp
  signals/recursive_design.cpp signals/window.cpp)
target_link_libraries(crunch_host_ops PUBLIC crunch_graph crunch_references fmt::fmt)

add_library(crunch_ops STATIC
  indexing/gather.cpp indexing/hits.cpp indexing/indices.cpp indexing/interpolation.cpp indexing/scatter.cpp
  algebra/square.cpp algebra/triangular.cpp
  ragged.cpp algebra/cholesky.cpp algebra/eigen.cpp algebra/gemv.cpp algebra/gram.cpp algebra/lstsq.cpp
  algebra/matmul.cpp algebra/qr.cpp algebra/reflectors.cpp algebra/solve.cpp arrays/elementwise.cpp arrays/makers.cpp
  arrays/reduction.cpp arrays/shapes.cpp arrays/squares.cpp arrays/sum_pieces.cpp
  order/bins.cpp order/selection.cpp order/sorting.cpp
  scans/cumsum.cpp scans/in_order.cpp scans/nan_searches.cpp scans/recursive_filter.cpp
  fusing/chain_check.cpp fusing/chain_node.cpp signals/cosine.cpp signals/neighbourhood.cpp
  fusing/chains.cpp fusing/circular_filters.cpp signals/circular.cpp signals/filter.cpp
  signals/spectra.cpp signals/transform.cpp signals/weights.cpp arrays/patches.cpp arrays/sign_check.cpp)
target_link_libraries(crunch_ops PUBLIC crunch_host_ops PRIVATE crunch_cosine crunch_image
  crunch_indexing crunch_arrays crunch_ragged crunch_solve crunch_spectral
  crunch_square crunch_eigen crunch_tall crunch_filter crunch_scan crunch_selection crunch_bins)

if(NOT Kokkos_ENABLE_CUDA)
  # It holds a kernel, whose plain loops the compiler vectorises.
  crunch_tune("-O3;-fno-math-errno;-fno-trapping-math" arrays/squares.cpp)
endif()
