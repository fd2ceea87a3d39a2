target_sources(crunch-kernel-tests PRIVATE gemv.cpp gram.cpp matmul.cpp reference.cpp team_routines.cpp)
target_link_libraries(crunch-kernel-tests PRIVATE crunch_blas crunch_kokkoskernels)
add_test(NAME blas COMMAND crunch-kernel-tests --source-file=*/blas/*)
