add_library(crunch_file_arrays STATIC
  array.cpp catalog.cpp host_unpacking.cpp readable.cpp text_column.cpp)
target_link_libraries(crunch_file_arrays PUBLIC crunch_conventions PRIVATE HDF5::HDF5)
