crunch_add_kernel_tests(solve SOURCES failures.cpp methods.cpp plans.cpp qr.cpp team_cholesky.cpp LIBRARIES crunch_solve)
