crunch_add_kernel_tests(arrays SOURCES copy.cpp functions.cpp reduce.cpp LIBRARIES crunch_arrays crunch_references)
