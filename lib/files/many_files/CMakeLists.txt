add_library(crunch_many_files STATIC
  common_axes.cpp file_set.cpp joined_files.cpp)
target_link_libraries(crunch_many_files PUBLIC crunch_file_arrays PRIVATE HDF5::HDF5)
