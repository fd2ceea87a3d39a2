#include "engine/ops/algebra/gemv.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

ops::NodePointer gemv_node(const Arguments& arguments, Operands& operands) {
  const ops::GemvSettings settings{.op = op_of(arguments, "--op"),
                                   .coefficients = coefficients_of(arguments, "--y"),
                                   .column_major = arguments.has("--column-major")};
  operands.inner_axes = {operands.column_axis(settings.op), -1};
  return ops::make_gemv(operands.open({"A", "X", "--y"}), settings, operands.messages);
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
                            options + coefficient_options({"--y", "ADDRESS", "Vectors to add"}),
                            {}},
                           gemv_node);
}

}  // namespace crunch::app
