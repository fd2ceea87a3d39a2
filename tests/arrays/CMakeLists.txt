crunch_add_kernel_tests(arrays SOURCES chain.cpp compiled.cpp copy.cpp functions.cpp integers.cpp reduce.cpp
  LIBRARIES crunch_arrays crunch_references)
