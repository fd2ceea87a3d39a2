crunch_in_parts(solve solve.cpp 2)
crunch_in_parts(qr gpu/qr.cpp 2)
crunch_in_parts(systems gpu/systems.cpp 2)
crunch_add_kernels(crunch_solve
  SOURCES cholesky.cpp factor_plan.cpp qr.cpp ${solve}
          detail/examine.cpp detail/qr_plan.cpp detail/register_plan.cpp
  CPU cpu/factor.cpp
  GPU gpu/cholesky.cpp ${qr} ${systems}
  LIBRARIES crunch_blas)
# This takes the tests of the layout out of the loops.
crunch_tune(-O3 detail/examine.cpp)
