# A folder uses only those before it.
add_subdirectory(layout)
add_subdirectory(sys)
add_subdirectory(axes)
add_subdirectory(progress)
