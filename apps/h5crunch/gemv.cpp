#include "crunch/ops/gemv.hpp"

#include "job_options.hpp"

namespace crunch::app {
namespace {

std::unique_ptr<stream::Operation> make(const Arguments& arguments, stream::Inputs& inputs) {
  using enum ops::MatrixOp;
  return ops::make_gemv({.a = arguments.text("A"),
                         .x = arguments.text("X"),
                         .op = arguments.choice<ops::MatrixOp>(
                             "--op", {{"n", none}, {"t", transpose}, {"c", conjugate_transpose}}),
                         .scaling = scaling_of(arguments, "--y"),
                         .column_major = arguments.has("--column-major")},
                        inputs);
}

}  // namespace

Command gemv_command() {
  const Options options{
      {"A", "", "The address of the matrices, along the last two axes"},
      {"X", "", "The address of the vectors, along the last axis"},
      {"--op", "n|t|c", "A as it is, transposed, or conjugated and transposed (default: n)"}};
  return operation_command({"gemv",
                            "Matrix-vector products: alpha op(A) x + beta y",
                            "h5crunch gemv weights.h5:/w run.h5:/snapshots --op c -o beams.h5",
                            options + matrix_options({"--y", "ADDRESS", "Vectors to add"}),
                            {}},
                           make);
}

}  // namespace crunch::app
