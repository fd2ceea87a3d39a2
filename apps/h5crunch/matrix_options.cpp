#include "matrix_options.hpp"

#include "base/sys/parse.hpp"

namespace crunch::app {

Option column_major_option() {
  return {"--column-major", "", "Every matrix is stored transposed, as by MATLAB, Julia and Fortran"};
}

Options coefficient_options(const Option& addend) {
  return {{"--alpha", "SCALAR", "Scales the product, as in 2 or 1-2j (default: 1)"},
          addend,
          {"--beta", "SCALAR", "Scales " + addend.names + " (default: 1)"}};
}

ops::Coefficients coefficients_of(const Arguments& arguments, const std::string& addend) {
  const ops::Coefficients coefficients{
      arguments.parsed("--alpha", parse_scalar).value_or(c128{1, 0}),
      arguments.parsed("--beta", parse_scalar).value_or(c128{arguments.has(addend) ? 1.0 : 0.0, 0})};
  if (coefficients.adds() && !arguments.has(addend))
    throw InputError("a --beta that is not zero needs " + addend);
  return coefficients;
}

Option op_option(const std::string& name, const std::string& operand) {
  return {name, "n|t|c", operand + " as it is, transposed, or conjugated and transposed (default: n)"};
}

ops::MatrixOp op_of(const Arguments& arguments, const std::string& name) {
  using enum ops::MatrixOp;
  return arguments.choice<ops::MatrixOp>(name, {{"n", none}, {"t", transpose}, {"c", conjugate_transpose}});
}

Options right_side_options() {
  return {{"B", "", "The address of the right-hand sides: matrices, or vectors if it has fewer axes than A"},
          {"--vectors", "", "B holds vectors, along its last axis"},
          {"--matrices", "", "B holds matrices, even if it has fewer axes than A"}};
}

std::optional<bool> vectors_said(const Arguments& arguments) {
  if (arguments.has("--vectors") && arguments.has("--matrices"))
    throw InputError("--vectors and --matrices exclude each other");
  if (!arguments.has("--vectors") && !arguments.has("--matrices")) return std::nullopt;
  return arguments.has("--vectors");
}

Option ridge_option() {
  return {"--ridge", "R", "First add R times the mean of A's diagonal to that diagonal (default: 0)"};
}

double ridge_of(const Arguments& arguments) {
  return arguments.parsed("--ridge", parse_non_negative).value_or(0);
}

}  // namespace crunch::app
