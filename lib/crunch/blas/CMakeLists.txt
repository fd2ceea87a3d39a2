add_library(crunch_blas STATIC gemv.cpp gemv_plan.cpp gram.cpp gram_plan.cpp matmul.cpp matmul_plan.cpp sum_tree.cpp)
target_link_libraries(crunch_blas PUBLIC crunch_team)
