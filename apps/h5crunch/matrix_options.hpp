#pragma once

#include "engine/ops/algebra/coefficients.hpp"
#include "operands.hpp"

// The options that several subcommands of linear algebra have.
namespace crunch::app {

[[nodiscard]] Option column_major_option();

/// --alpha and --beta, and the option `addend` that names what beta scales.
[[nodiscard]] Options coefficient_options(const Option& addend);
[[nodiscard]] ops::Coefficients coefficients_of(const Arguments& arguments, const std::string& addend);

/// The option `name`, which says whether `operand` is transposed.
[[nodiscard]] Option op_option(const std::string& name, const std::string& operand);
[[nodiscard]] ops::MatrixOp op_of(const Arguments& arguments, const std::string& name);

/// B, and the flags that say whether it holds vectors.
[[nodiscard]] Options right_side_options();
[[nodiscard]] std::optional<bool> vectors_said(const Arguments& arguments);

[[nodiscard]] Option ridge_option();
[[nodiscard]] double ridge_of(const Arguments& arguments);

}  // namespace crunch::app
