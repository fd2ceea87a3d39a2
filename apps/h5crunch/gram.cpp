#include "engine/ops/algebra/gram.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

ops::NodePointer gram_node(const Arguments& arguments, Operands& operands) {
  using Part = ops::GramSettings::Part;
  ops::GramSettings settings{
      .of_rows = arguments.choice<bool>("--of", {{"columns", false}, {"rows", true}}),
      .conjugate = !arguments.has("--no-conjugate"),
      .triangle = arguments.choice<Part>(
          "--triangle", {{"full", Part::full}, {"lower", Part::lower}, {"upper", Part::upper}}),
      .coefficients = coefficients_of(arguments, "--c"),
      .column_major = arguments.has("--column-major")};
  const std::vector<graph::Value> values = operands.open({"A", "--c"});
  settings.axes = operands.axes("--axes", values[0]).value_or(Shape{-2, -1});
  return ops::make_gram(values, settings, operands.messages);
}

}  // namespace

Command gram_command() {
  const Options options{{"A", "", "The address of the matrices"},
                        {"--axes", "ROW,COLUMN", "The two axes that form a matrix (default: -2,-1)"},
                        {"--of", "columns|rows", "A^H A, or A A^H (default: columns)"},
                        {"--no-conjugate", "", "Transpose complex input without conjugating it"},
                        {"--triangle", "full|lower|upper",
                         "What to compute; the other triangle is C's, or zero (default: full)"},
                        column_major_option(),
                        offsets_option()};
  return operation_command({"gram",
                            "Gram matrices: alpha A^H A + beta C",
                            "h5crunch gram run.h5:/samples --alpha 1e-3 --precision double -o covariance.h5",
                            options + coefficient_options({"--c", "ADDRESS", "Matrices to add"}),
                            {}},
                           gram_node);
}

}  // namespace crunch::app
