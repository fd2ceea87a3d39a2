# A folder uses only those before it.
add_subdirectory(hdf5)
add_subdirectory(reading)
add_subdirectory(conventions)
add_subdirectory(arrays)
add_subdirectory(many_files)
add_subdirectory(writing)
add_subdirectory(publishing)
add_subdirectory(diff)
