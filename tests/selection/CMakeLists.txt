crunch_add_kernel_tests(selection SOURCES interpolate.cpp select.cpp sort.cpp LIBRARIES crunch_selection)
