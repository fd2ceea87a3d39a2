add_library(crunch_solve STATIC cholesky.cpp factor_plan.cpp qr.cpp qr_plan.cpp solve.cpp)
target_link_libraries(crunch_solve PUBLIC crunch_blas)
