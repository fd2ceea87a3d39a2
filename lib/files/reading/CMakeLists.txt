add_library(crunch_reading STATIC
  chunk_cache.cpp chunk_codec.cpp chunk_index.cpp chunk_reader.cpp dataset.cpp dependencies.cpp reader.cpp
  lzf.cpp same_layout.cpp unwritten.cpp variable_length.cpp virtual_mappings.cpp virtual_reader.cpp workspace.cpp)
target_link_libraries(crunch_reading PUBLIC crunch_hdf5 PRIVATE HDF5::HDF5 PkgConfig::libdeflate)
set_source_files_properties(chunk_codec.cpp lzf.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ftree-vectorize")
