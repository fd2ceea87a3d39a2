crunch_add_kernel_tests(bins SOURCES bins.cpp LIBRARIES crunch_bins)
