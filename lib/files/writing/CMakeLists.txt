add_library(crunch_writing STATIC
  auxiliary_output.cpp carried_variable.cpp name_collisions.cpp netcdf_output.cpp result_file.cpp)
target_link_libraries(crunch_writing PUBLIC crunch_file_arrays PRIVATE hdf5::hdf5_hl HDF5::HDF5)
