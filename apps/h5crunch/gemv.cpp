#include "crunch/ops/gemv.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

std::unique_ptr<stream::Operation> make(const Arguments& arguments, stream::Inputs& inputs) {
  return ops::make_gemv({.a = arguments.text("A"),
                         .x = arguments.text("X"),
                         .op = op_of(arguments, "--op"),
                         .scaling = scaling_of(arguments, "--y"),
                         .column_major = arguments.has("--column-major")},
                        inputs);
}

}  // namespace

Command gemv_command() {
  const Options options{{"A", "", "The address of the matrices, along the last two axes"},
                        {"X", "", "The address of the vectors, along the last axis"},
                        op_option("--op", "A"),
                        column_major_option(),
                        offsets_option()};
  return operation_command({"gemv",
                            "Matrix-vector products: alpha op(A) x + beta y",
                            "h5crunch gemv weights.h5:/w run.h5:/snapshots --op c -o beams.h5",
                            options + scaling_options({"--y", "ADDRESS", "Vectors to add"}),
                            {}},
                           make);
}

}  // namespace crunch::app
