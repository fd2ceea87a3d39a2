add_library(crunch_reading STATIC
  chunk_cache.cpp chunk_finder.cpp chunk_index.cpp chunk_layout.cpp chunk_reader.cpp dataset.cpp dependencies.cpp reader.cpp
  same_layout.cpp unwritten.cpp variable_length.cpp virtual_mappings.cpp virtual_reader.cpp workspace.cpp)
target_link_libraries(crunch_reading PUBLIC crunch_hdf5 PRIVATE HDF5::HDF5)
