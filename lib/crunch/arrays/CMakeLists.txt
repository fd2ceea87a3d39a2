add_library(crunch_arrays STATIC copy.cpp elementwise.cpp reduce.cpp detail/transpose_plan.cpp)
target_link_libraries(crunch_arrays PUBLIC crunch_blas)
crunch_compact_on_cpu(copy.cpp elementwise.cpp reduce.cpp)

if(NOT Kokkos_ENABLE_CUDA)
  set(vectorised detail/function_loops.cpp detail/vectorised_copies.cpp detail/vectorised_reduce.cpp)
  target_sources(crunch_arrays PRIVATE ${vectorised})
  # The compiler vectorises their plain loops. It can't while a root must set errno or a comparison may trap,
  # and neither shows in a result.
  crunch_tune("-O3;-fno-math-errno;-fno-trapping-math" ${vectorised})
endif()
