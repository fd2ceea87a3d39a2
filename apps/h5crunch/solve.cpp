#include "crunch/ops/solve.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

std::unique_ptr<stream::Operation> make(const Arguments& arguments, stream::Inputs& inputs) {
  return ops::make_solve(
      {.a = arguments.text("A"),
       .b = arguments.text("B"),
       .is_positive = arguments.choice<bool>("--assume", {{"general", false}, {"positive", true}}),
       .vectors = arguments.has("--vectors"),
       .ridge = ridge_of(arguments),
       .column_major = arguments.has("--column-major")},
      inputs);
}

}  // namespace

Command solve_command() {
  const Options options{
      {"A", "", "The address of the square matrices, along the last two axes"},
      {"B", "", "The address of the right-hand sides: matrices, or vectors if it has fewer axes than A"},
      {"--assume", "general|positive",
       "Pivot by rows, or use Cholesky on A's lower triangle (default: general)"},
      {"--vectors", "", "B holds vectors, along its last axis"},
      ridge_option(),
      column_major_option()};
  return operation_command(
      {"solve",
       "Linear systems: X with A X = B",
       "h5crunch solve csm.h5 steering.h5:/vectors --assume positive --ridge 1e-3 -o weights.h5",
       options,
       {}},
      make);
}

}  // namespace crunch::app
