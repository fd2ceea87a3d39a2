crunch_add_kernel_tests(indexing SOURCES gather.cpp hits.cpp scatter.cpp LIBRARIES crunch_indexing)
