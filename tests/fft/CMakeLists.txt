crunch_add_kernel_tests(fft SOURCES exact.cpp layouts.cpp lengths.cpp options.cpp plan.cpp real_bins.cpp LIBRARIES crunch_fft)
