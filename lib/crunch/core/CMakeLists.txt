add_library(crunch_core STATIC
  host_threads.cpp indexing.cpp operand_check.cpp shape.cpp)
target_link_libraries(crunch_core PUBLIC crunch_options Threads::Threads)
