#include "crunch/ops/scaling.hpp"

#include <fmt/core.h>

namespace crunch::ops {

std::string Scaling::text() const { return fmt::format("{} {} {} {}", alpha.re, alpha.im, beta.re, beta.im); }

check::Epilogue Scaling::epilogue(const check::Sample& item, const std::vector<Items>& operands,
                                  const Items& out, Type type) const {
  check::Epilogue result{alpha, beta, std::nullopt, out.matrix(item.results[0]), type.is_double};
  if (adds()) result.addend = operands.back().matrix(item.inputs.back());
  return result;
}

}  // namespace crunch::ops
