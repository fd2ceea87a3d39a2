add_library(crunch_sys STATIC
  file.cpp file_array.cpp file_names.cpp parallel_write.cpp parse.cpp printable.cpp process.cpp resources.cpp
  stop.cpp strided_copy.cpp)
target_link_libraries(crunch_sys PUBLIC crunch_layout fmt::fmt Threads::Threads)
