set(cpu_sources cpu/copies.cpp cpu/function_loops.cpp cpu/reduce.cpp)
crunch_add_kernels(crunch_arrays
  SOURCES copy.cpp elementwise.cpp reduce.cpp detail/transpose_plan.cpp
  CPU ${cpu_sources}
  GPU gpu/map.cpp gpu/reduce.cpp gpu/transpose.cpp
  LIBRARIES crunch_blas)
# The compiler vectorises their plain loops. It can't while a root must set errno or a comparison may trap,
# and neither shows in a result.
crunch_tune("-O3;-fno-math-errno;-fno-trapping-math" ${cpu_sources})
