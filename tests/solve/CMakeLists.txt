crunch_add_kernel_tests(solve SOURCES factorisations.cpp plans.cpp LIBRARIES crunch_solve)
