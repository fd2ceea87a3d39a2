add_library(crunch_hdf5 STATIC
  address.cpp attribute_text.cpp attributes.cpp hyperslabs.cpp library.cpp live_files.cpp open.cpp storage.cpp
  stored_type.cpp table_columns.cpp)
target_link_libraries(crunch_hdf5 PUBLIC crunch_sys PRIVATE HDF5::HDF5)
