add_library(crunch_h5 STATIC
  address.cpp array.cpp as_text.cpp attributes.cpp catalog.cpp chunk_cache.cpp chunk_codec.cpp chunk_index.cpp chunk_reader.cpp
  common_axes.cpp conventions.cpp stored_coordinates.cpp dataset.cpp dependencies.cpp file_set.cpp joined_files.cpp library.cpp lists.cpp
  mappings.cpp meaning.cpp members.cpp named_axes.cpp netcdf.cpp netcdf_output.cpp occupants.cpp open.cpp readable.cpp reader.cpp
  auxiliaries.cpp auxiliary_output.cpp calibration.cpp carried_variable.cpp host_unpacking.cpp nexus.cpp unwritten.cpp valid_range.cpp
  result_file.cpp selection.cpp storage.cpp stored_type.cpp twins.cpp virtual_reader.cpp workspace.cpp writers.cpp)
target_link_libraries(crunch_h5 PUBLIC crunch_sys PRIVATE hdf5::hdf5_hl HDF5::HDF5 PkgConfig::libdeflate ${CMAKE_DL_LIBS})
set_source_files_properties(chunk_codec.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ftree-vectorize")
