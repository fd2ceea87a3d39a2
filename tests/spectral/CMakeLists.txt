target_sources(crunch-kernel-tests PRIVATE spectra.cpp)
target_link_libraries(crunch-kernel-tests PRIVATE crunch_spectral)
add_test(NAME spectral COMMAND crunch-kernel-tests --source-file=*/spectral/*)
