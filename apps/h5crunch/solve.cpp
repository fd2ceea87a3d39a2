#include "crunch/ops/solve.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

ops::NodePointer solve_node(const Arguments& arguments, Operands& operands) {
  ops::SolveSettings settings{
      .is_positive = arguments.choice<bool>("--assume", {{"general", false}, {"positive", true}}),
      .ridge = ridge_of(arguments),
      .column_major = arguments.has("--column-major")};
  if (arguments.has("--vectors") && arguments.has("--matrices"))
    throw InputError("--vectors and --matrices exclude each other");
  if (arguments.has("--vectors") || arguments.has("--matrices"))
    settings.vectors = arguments.has("--vectors");
  const auto values = operands.open({"A", "B"});
  return ops::make_solve(values[0], values[1], settings, operands.messages);
}

}  // namespace

Command solve_command() {
  const Options options{
      {"A", "", "The address of the square matrices, along the last two axes"},
      {"B", "", "The address of the right-hand sides: matrices, or vectors if it has fewer axes than A"},
      {"--assume", "general|positive",
       "Pivot by rows, or use Cholesky on A's lower triangle (default: general)"},
      {"--vectors", "", "B holds vectors, along its last axis"},
      {"--matrices", "", "B holds matrices, even if it has fewer axes than A"},
      ridge_option(),
      column_major_option()};
  return operation_command({"solve",
                            "Linear systems: X with A X = B",
                            "h5crunch solve csm.h5 steering.h5:/vectors --vectors --column-major --assume "
                            "positive --ridge 1e-3 -o weights.h5",
                            options,
                            {}},
                           solve_node);
}

}  // namespace crunch::app
