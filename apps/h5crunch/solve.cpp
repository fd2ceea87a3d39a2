#include "engine/ops/algebra/solve.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

ops::NodePointer solve_node(const Arguments& arguments, Operands& operands) {
  ops::SolveSettings settings{
      .is_positive = arguments.choice<bool>("--assume", {{"general", false}, {"positive", true}}),
      .ridge = ridge_of(arguments),
      .column_major = arguments.has("--column-major")};
  settings.vectors = vectors_said(arguments);
  operands.inner_axes = {operands.row_axis(), operands.row_axis()};
  const auto values = operands.open({"A", "B"});
  return ops::make_solve(values[0], values[1], settings, operands.messages);
}

}  // namespace

Command solve_command() {
  const Options options{{"A", "", "The address of the square matrices, along the last two axes"},
                        {"--assume", "general|positive",
                         "Pivot by rows, or use Cholesky on A's lower triangle (default: general)"},
                        ridge_option()};
  return operation_command({"solve",
                            "Linear systems: X with A X = B",
                            "h5crunch solve csm.h5 steering.h5:/vectors --vectors --column-major --assume "
                            "positive --ridge 1e-3 -o weights.h5",
                            options + right_side_options() + Options{column_major_option()},
                            {}},
                           solve_node);
}

}  // namespace crunch::app
