crunch_add_kernels(crunch_blas
  SOURCES gemv.cpp gram.cpp large_product.cpp matmul.cpp detail/gemv_plan.cpp detail/gemv_policies.cpp
          detail/gram_plan.cpp detail/matmul_block_plan.cpp detail/matmul_plan.cpp detail/matmul_tensor_plan.cpp
          detail/sum_tree.cpp
  CPU cpu/matmul.cpp cpu/panels.cpp
  GPU gpu/gram.cpp gpu/matmul.cpp gpu/matmul_blocks.cpp gpu/matmul_on_tensor_cores.cpp gpu/narrow_gram.cpp
  LIBRARIES crunch_team)
# A CPU runs these only for a forced policy, and they build several times faster this way.
crunch_tune("-Og;-DCRUNCH_COMPACT" detail/gemv_policies.cpp)
