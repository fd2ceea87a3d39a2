add_subdirectory(team)
add_subdirectory(fft)
add_subdirectory(blas)
