add_library(crunch_diff STATIC
  compare.cpp compare_meanings.cpp diff.cpp)
target_link_libraries(crunch_diff PUBLIC crunch_file_arrays PRIVATE crunch_publishing)
