crunch_add_kernel_tests(selection SOURCES select.cpp sort.cpp LIBRARIES crunch_selection)
