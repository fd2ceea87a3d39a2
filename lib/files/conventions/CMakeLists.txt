add_library(crunch_conventions STATIC
  auxiliaries.cpp calibration.cpp dataset_attributes.cpp encoding.cpp named_axes.cpp netcdf.cpp nexus.cpp
  stored_coordinates.cpp valid_range.cpp)
target_link_libraries(crunch_conventions PUBLIC crunch_axes crunch_reading PRIVATE hdf5::hdf5_hl HDF5::HDF5)
