add_library(crunch_hdf5 STATIC
  address.cpp attribute_text.cpp attributes.cpp extraction.cpp hyperslabs.cpp library.cpp library_filters.cpp
  live_files.cpp open.cpp storage.cpp stored_type.cpp table_columns.cpp)
target_link_libraries(crunch_hdf5 PUBLIC crunch_codecs PRIVATE HDF5::HDF5)
set_source_files_properties(extraction.cpp PROPERTIES COMPILE_OPTIONS -O3)
