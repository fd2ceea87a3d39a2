crunch_add_kernel_tests(pool WITH_KOKKOS SOURCES pool.cpp LIBRARIES crunch_pool)
