# The commands and the engine, for the Kokkos of this build. See cmake/back_ends.cmake.
add_library(h5crunch_back_end MODULE
  cholesky.cpp command_line.cpp diff.cpp eigen.cpp eval.cpp filter.cpp gemv.cpp generate.cpp gram.cpp info.cpp job_options.cpp json.cpp main.cpp
  manual.cpp matmul.cpp matrix_options.cpp merge.cpp operands.cpp program_options.cpp python_session.cpp qr.cpp recipe.cpp report.cpp run.cpp
  solve.cpp spectra.cpp transform.cpp)
target_link_libraries(h5crunch_back_end PRIVATE
  crunch_diff crunch_job crunch_language crunch_lapack crunch_session CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_options(h5crunch_back_end PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed LINKER:--no-undefined)
# OpenBLAS comes first, so that the LAPACK which Debian's KokkosKernels names isn't loaded as well.
list(JOIN openblas_LINK_LIBRARIES , openblas)
target_link_options(h5crunch_back_end PRIVATE -Wl,--push-state,--no-as-needed,${openblas},--pop-state)
# CMake would otherwise pad the search path with an empty entry, which means the current folder.
set_target_properties(h5crunch_back_end PROPERTIES BUILD_WITH_INSTALL_RPATH ON
  OUTPUT_NAME h5crunch-${CRUNCH_BACK_END_NAME} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS h5crunch_back_end DESTINATION ${back_end_folder} COMPONENT program)

add_executable(h5crunch launcher.cpp python_start.cpp)
target_compile_definitions(h5crunch PRIVATE CRUNCH_BACK_ENDS_FROM_PROGRAM="${back_ends_from_program}")
target_link_libraries(h5crunch PRIVATE crunch_backends)
add_dependencies(h5crunch h5crunch_back_end)
