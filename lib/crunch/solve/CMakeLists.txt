add_library(crunch_solve STATIC cholesky.cpp detail/examine.cpp factor_plan.cpp qr.cpp qr_plan.cpp register_plan.cpp)
crunch_add_in_parts(crunch_solve detail/qr_lanes.cpp 2)
crunch_add_in_parts(crunch_solve solve.cpp 2)
target_link_libraries(crunch_solve PUBLIC crunch_blas)
crunch_compact_on_cpu(detail/qr_lanes.cpp)

if(NOT Kokkos_ENABLE_CUDA)
  target_sources(crunch_solve PRIVATE detail/on_packs.cpp)
  # This takes the tests of the layout out of the loops.
  crunch_tune(-O3 detail/examine.cpp)
endif()
