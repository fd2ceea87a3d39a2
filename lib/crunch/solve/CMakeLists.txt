crunch_add_kernels(crunch_solve
  SOURCES cholesky.cpp factor_plan.cpp qr.cpp solve.cpp
          detail/cholesky_tensor_plan.cpp detail/examine.cpp detail/qr_plan.cpp detail/register_plan.cpp
  CPU cpu/factor.cpp
  GPU gpu/cholesky.cpp gpu/cholesky_on_tensor_cores.cpp gpu/qr.cpp gpu/systems.cpp
  LIBRARIES crunch_blas)
# This takes the tests of the layout out of the loops.
crunch_tune(-O3 detail/examine.cpp)
