add_library(crunch_core STATIC
  axis.cpp calendar.cpp coordinate_type.cpp host_threads.cpp operand_check.cpp parse.cpp region.cpp shape.cpp units.cpp)
target_link_libraries(crunch_core PUBLIC crunch_options Threads::Threads)
