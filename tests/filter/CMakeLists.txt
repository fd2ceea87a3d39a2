crunch_add_kernel_tests(filter SOURCES filters.cpp LIBRARIES crunch_filter)
