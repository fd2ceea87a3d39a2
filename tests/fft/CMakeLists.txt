crunch_add_kernel_tests(fft SOURCES exact.cpp layouts.cpp lengths.cpp plan.cpp LIBRARIES crunch_fft)
