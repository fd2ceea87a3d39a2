crunch_add_kernel_tests(pool SOURCES pool.cpp LIBRARIES crunch_pool)
