crunch_add_kernel_tests(square SOURCES square.cpp LIBRARIES crunch_square)
