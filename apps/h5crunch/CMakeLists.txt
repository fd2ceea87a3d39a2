add_executable(h5crunch
  cholesky.cpp command_line.cpp diff.cpp eigen.cpp eval.cpp filter.cpp gemv.cpp generate.cpp gram.cpp info.cpp job_options.cpp json.cpp main.cpp
  manual.cpp matmul.cpp matrix_options.cpp merge.cpp operands.cpp qr.cpp report.cpp solve.cpp spectra.cpp transform.cpp)
target_link_libraries(h5crunch PRIVATE crunch_diff crunch_job crunch_language CLI11::CLI11 nlohmann_json::nlohmann_json)
