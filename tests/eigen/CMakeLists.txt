crunch_add_kernel_tests(eigen SOURCES decompositions.cpp plans.cpp LIBRARIES crunch_eigen)
