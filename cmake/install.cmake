# The component "program" is the tool, and "kernels" the CMake package for other Kokkos programs.
include(CMakePackageConfigHelpers)

install(TARGETS h5crunch DESTINATION ${program_folder} COMPONENT program)
install(PROGRAMS scripts/plot DESTINATION ${program_folder} RENAME h5crunch-plot COMPONENT program)
install(FILES docs/h5crunch.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES scripts/h5crunch.bash RENAME h5crunch
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
install(DIRECTORY docs/ TYPE DOC COMPONENT program PATTERN "*.1" EXCLUDE)
install(FILES LICENSE RENAME copyright TYPE DOC COMPONENT program)

set(kernel_folders core team fft blas arrays pool ragged spectral filter selection solve vendor tall eigen calls)
list(TRANSFORM kernel_folders PREPEND crunch_ OUTPUT_VARIABLE kernel_targets)
add_library(crunch_kernels INTERFACE)
target_link_libraries(crunch_kernels INTERFACE ${kernel_targets})
target_include_directories(crunch_kernels INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(crunch_kernels PROPERTIES EXPORT_NAME kernels)

set(exported crunch_kernels ${kernel_targets} crunch_lapack crunch_options crunch_kokkos)
install(TARGETS ${exported} EXPORT crunch COMPONENT kernels)

# cmake --install builds nothing. This target is all that it needs, without the tests and the benchmark.
add_custom_target(installable)
add_dependencies(installable h5crunch ${exported})

install(CODE "set(crunch_sources \"${PROJECT_SOURCE_DIR}/lib/crunch\")
              set(crunch_headers \"${CMAKE_INSTALL_INCLUDEDIR}/crunch\")
              cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE crunch_prefix)
              cmake_path(ABSOLUTE_PATH crunch_headers BASE_DIRECTORY \"\${crunch_prefix}\")"
        SCRIPT cmake/install_headers.cmake COMPONENT kernels)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/crunch)
configure_file(cmake/crunch-config.cmake.in crunch-config.cmake @ONLY)
write_basic_package_version_file(crunch-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT crunch NAMESPACE crunch:: FILE crunch-targets.cmake DESTINATION ${package_folder} COMPONENT kernels)
install(FILES ${PROJECT_BINARY_DIR}/crunch-config.cmake ${PROJECT_BINARY_DIR}/crunch-config-version.cmake
              cmake/mend_kokkos.cmake
        DESTINATION ${package_folder} COMPONENT kernels)
