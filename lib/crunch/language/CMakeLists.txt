add_library(crunch_language STATIC
  alignment.cpp arrays.cpp axis_arguments.cpp builder.cpp builtins.cpp constants.cpp einsum.cpp elementwise.cpp evaluator.cpp functions.cpp
  fusion.cpp modules.cpp object.cpp product.cpp program.cpp python_names.cpp reduce.cpp syntax.cpp tokens.cpp units.cpp variables.cpp
  table/algebra.cpp table/elementwise.cpp table/makers.cpp table/reductions.cpp table/shapes.cpp table/transforms.cpp
  table/eigen.cpp table/istft.cpp table/signals.cpp table/spectra.cpp)
target_link_libraries(crunch_language PUBLIC crunch_ops)
