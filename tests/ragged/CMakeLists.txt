crunch_add_kernel_tests(ragged SOURCES ragged.cpp LIBRARIES crunch_ragged)
