crunch_add_kernel_tests(scan SOURCES cumsum.cpp recursive_filter.cpp LIBRARIES crunch_scan)
