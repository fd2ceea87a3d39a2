#include "engine/ops/algebra/coefficients.hpp"

#include <fmt/core.h>

namespace crunch::ops {

std::string Coefficients::text() const {
  return fmt::format("{} {} {} {}", alpha.re, alpha.im, beta.re, beta.im);
}

Type Coefficients::type_with(const std::vector<Value>& operands) const {
  Type type{.is_complex = is_complex()};
  for (const Value& operand : operands) type = promoted(type, operand.type);
  return type;
}

reference::Epilogue Coefficients::epilogue(const graph::Sample& item, const std::vector<Items>& operands,
                                           const Items& out, Type type) const {
  reference::Epilogue result{alpha, beta, std::nullopt, out.matrix(item.results[0]), type.is_double};
  if (adds()) result.addend = operands.back().matrix(item.inputs.back());
  return result;
}

}  // namespace crunch::ops
