crunch_add_kernel_tests(filter SOURCES circular.cpp filters.cpp LIBRARIES crunch_filter)
