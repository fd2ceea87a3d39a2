# Every source of a target that links Kokkos goes through nvcc, so those that need none have their own.
add_library(crunch_host_ops STATIC coefficients.cpp filter_design.cpp frequency_axes.cpp named_window.cpp operands.cpp recording.cpp
  right_sides.cpp window.cpp)
target_link_libraries(crunch_host_ops PUBLIC crunch_graph crunch_references fmt::fmt)

add_library(crunch_ops STATIC
  cholesky.cpp elementwise.cpp gemv.cpp gram.cpp makers.cpp matmul.cpp qr.cpp ragged.cpp reduction.cpp shapes.cpp solve.cpp
  eigen.cpp filter.cpp lstsq.cpp selection.cpp spectra.cpp table.cpp transform.cpp)
target_link_libraries(crunch_ops PUBLIC crunch_host_ops PRIVATE crunch_arrays crunch_ragged crunch_solve crunch_spectral
  crunch_eigen crunch_filter crunch_selection)

target_sources(crunch_host_ops PRIVATE reshaped_axes.cpp)
target_sources(crunch_ops PRIVATE squares.cpp)
if(NOT Kokkos_ENABLE_CUDA)
  # It holds a kernel, whose plain loops the compiler vectorises.
  crunch_tune("-O3;-fno-math-errno;-fno-trapping-math" squares.cpp)
endif()
