add_library(crunch_language STATIC
  neighbourhoods.cpp table/convolutions.cpp table/cosine_transforms.cpp table/fourier_relatives.cpp table/image_filters.cpp
  asking.cpp gathering.cpp masks.cpp padding.cpp permutation.cpp run_cutter.cpp searching.cpp streamed_gather.cpp subscripts.cpp table/indexing.cpp
  alignment.cpp array_manipulation.cpp axis_arguments.cpp constant_arithmetic.cpp einsum.cpp elementwise.cpp
  evaluator.cpp function_table.cpp graph_builder.cpp matrix_product.cpp modules.cpp object.cpp program.cpp
  python_builtins.cpp python_names.cpp qr_factors.cpp row_factors.cpp singular_factors.cpp reductions.cpp syntax.cpp tokens.cpp transform_fusion.cpp units.cpp variables.cpp
  assignment.cpp exact_product.cpp hyperslabs.cpp patchwork.cpp promotion.cpp table/conversions.cpp
  table/decompositions.cpp table/elementwise.cpp table/fourier_transforms.cpp table/istft.cpp table/linear_algebra.cpp
  scans.cpp table/recursive_filters.cpp table/scans.cpp
  table/makers.cpp table/reductions.cpp table/shapes.cpp table/signals.cpp table/spectra.cpp
  bins.cpp order.cpp table/histograms.cpp table/quantiles.cpp table/sorting.cpp table/unique.cpp
  table/image_formulas.cpp table/polynomials.cpp table/special.cpp
  table/groups.cpp table/lookups.cpp table/normal_distribution.cpp
  table/differences.cpp table/filled_arrays.cpp table/formulas.cpp table/joining.cpp table/moments.cpp table/norms.cpp table/orthogonal.cpp
  table/matrix_functions.cpp triangular.cpp
  table/products.cpp table/statistics.cpp table/windows.cpp)
target_link_libraries(crunch_language PUBLIC crunch_ops)
