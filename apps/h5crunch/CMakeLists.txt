set(sources
  cholesky.cpp command_line.cpp diff.cpp eigen.cpp eval.cpp filter.cpp gemv.cpp generate.cpp gram.cpp info.cpp job_options.cpp json.cpp main.cpp
  manual.cpp matmul.cpp matrix_options.cpp merge.cpp operands.cpp qr.cpp report.cpp solve.cpp spectra.cpp transform.cpp)
set(libraries crunch_diff crunch_job crunch_language crunch_lapack CLI11::CLI11 nlohmann_json::nlohmann_json)

if(CRUNCH_PACKAGE)
  # The whole program, `main` too, is a library, of which the loader can pick a build that suits the processor.
  add_library(h5crunch_program SHARED ${sources})
  set_target_properties(h5crunch_program PROPERTIES
    OUTPUT_NAME h5crunch CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(h5crunch_program PRIVATE ${libraries})
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  set(sources ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  set(libraries h5crunch_program)
endif()

add_executable(h5crunch ${sources})
target_link_libraries(h5crunch PRIVATE ${libraries})
