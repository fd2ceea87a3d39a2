add_library(crunch_sys STATIC file.cpp file_array.cpp file_names.cpp resources.cpp printable.cpp process.cpp stop.cpp strided_copy.cpp)
target_link_libraries(crunch_sys PUBLIC crunch_core fmt::fmt Threads::Threads)
