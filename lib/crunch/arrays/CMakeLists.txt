set(cpu_sources cpu/evaluator.cpp cpu/loops.cpp cpu/reduce.cpp cpu/transpose.cpp cpu/vector_loops.cpp)
crunch_add_kernels(crunch_arrays
  SOURCES chain.cpp copy.cpp elementwise.cpp reduce.cpp
          detail/expansion.cpp detail/map.cpp detail/program.cpp detail/tiles.cpp detail/transpose_plan.cpp
  CPU ${cpu_sources}
  GPU gpu/map.cpp gpu/reduce.cpp gpu/transpose.cpp
  LIBRARIES crunch_blas)
# The compiler vectorises their plain loops. It can't while a root must set errno or a comparison may trap,
# and neither shows in a result.
crunch_tune("-O3;-fno-math-errno;-fno-trapping-math" ${cpu_sources})

if(NOT Kokkos_ENABLE_CUDA)
  pkg_check_modules(sleef REQUIRED sleef)
  target_include_directories(crunch_arrays SYSTEM PRIVATE ${sleef_INCLUDE_DIRS})
  target_link_libraries(crunch_arrays PRIVATE ${sleef_LINK_LIBRARIES})
else()
  add_subdirectory(compiled)
  target_sources(crunch_arrays PRIVATE $<TARGET_OBJECTS:crunch_compiled_chains>)
endif()
