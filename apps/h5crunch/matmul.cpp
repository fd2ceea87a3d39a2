#include "engine/ops/algebra/matmul.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

ops::NodePointer matmul_node(const Arguments& arguments, Operands& operands) {
  const ops::MatmulSettings settings{.op_a = op_of(arguments, "--op-a"),
                                     .op_b = op_of(arguments, "--op-b"),
                                     .column_major = arguments.has("--column-major")};
  operands.inner_axes = {operands.column_axis(settings.op_a), operands.row_axis(settings.op_b)};
  const auto values = operands.open({"A", "B"});
  return ops::make_matmul(values[0], values[1], settings, operands.messages);
}

}  // namespace

Command matmul_command() {
  const Options options{{"A", "", "The address of the left matrices, along the last two axes"},
                        {"B", "", "The address of the right matrices"},
                        op_option("--op-a", "A"),
                        op_option("--op-b", "B"),
                        column_major_option()};
  return operation_command({"matmul",
                            "Matrix products: op(A) op(B)",
                            "h5crunch matmul basis.h5:/q run.h5:/samples --op-a c -o coefficients.h5",
                            options,
                            {}},
                           matmul_node);
}

}  // namespace crunch::app
