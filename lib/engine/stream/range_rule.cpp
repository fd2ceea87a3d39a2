#include "engine/stream/range_rule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/progress/range_findings.hpp"

namespace crunch::stream {
namespace {

/// The larger of its parts, or NaN. A long double holds the product of any two.
long double size_of(c128 value) {
  return std::isnan(value.im) ? value.im : std::max(std::abs(value.re), std::abs(value.im));
}

bool is_ordinary_factor(c128 value) { return size_of(value) > 0 && std::isfinite(size_of(value)); }

}  // namespace

RangeRule::RangeRule(Form form, const graph::Node& node)
    : form_(form), operands_(std::min<std::size_t>(node.grid().operands.size(), form == Form::sum ? 1 : 2)) {
  const bool is_double = node.grid().results[0].type.is_double;
  least_ = is_double ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
  least_operand_ = node.grid().operands[0].type.is_double ? std::numeric_limits<double>::min() : least_;
  largest_ = is_double ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
}

std::optional<RangeRule> RangeRule::of(const graph::Node& node) {
  const graph::Grid& grid = node.grid();
  if (grid.operands.empty() || grid.outcomes || node.product_scale() == 0.0) return std::nullopt;
  // Booleans and integers neither underflow nor become infinite.
  const auto is_floating = [](const graph::Binding& array) { return array.type.is_floating(); };
  if (!std::ranges::all_of(grid.operands, is_floating) || !is_floating(grid.results[0])) return std::nullopt;
  if (node.is_light()) return of_elementwise(node);
  RangeRule rule(node.product_scale() ? Form::sum_of_products : Form::sum, node);
  Shape item(grid.batch.size(), 1);
  item.push_back(grid.region().count.back());
  rule.terms_ = static_cast<long double>(element_count(grid.operands[0].largest(item)));
  rule.scale_ = node.product_scale().value_or(1);
  // Spectra scale their samples first, and a scale beyond the type's range makes a product sum in double.
  if (grid.scales.empty() && rule.scale_ <= rule.largest_) rule.least_ *= std::max(rule.scale_, 1.0L);
  return rule;
}

std::optional<RangeRule> RangeRule::of_elementwise(const graph::Node& node) {
  const std::optional<graph::Growth> growth = node.growth();
  if (!growth) return std::nullopt;
  RangeRule rule(growth->is_exponential ? Form::exponential : Form::product, node);
  rule.base_ = growth->base;
  return rule;
}

bool RangeRule::would_fit_double(std::span<const c128> elements) const {
  const long double base = elements.size() == 2 ? size_of(elements[0]) : base_;
  return std::abs(elements.back().re * std::log2(base)) < -std::numeric_limits<double>::min_exponent;
}

int RangeRule::flags_of_operands(std::span<const c128> elements) const {
  const long double a = size_of(elements.front());
  const long double b = size_of(elements.back());
  // One element stands for all of its item, and may be much smaller than they are.
  constexpr long double margin = 16;
  const bool may_overflow_alone = is_ordinary_factor(elements.front()) && a * terms_ * margin > largest_;
  // A filter's response may be zero at most bins, and the transform in front of it overflows all the same.
  if (form_ == Form::sum_of_products && b == 0 && may_overflow_alone) return RangeFindings::may_overflow;
  if (!std::ranges::all_of(elements, is_ordinary_factor)) return 0;
  bool may_underflow = true;
  bool may_overflow = true;
  if (form_ == Form::sum) {
    may_underflow = false;
    may_overflow = may_overflow_alone;
  } else if (form_ == Form::sum_of_products) {
    // The first operand is multiplied by the second, or by itself if the second is a window or is added.
    may_underflow = a * std::min(a, b) * scale_ < least_;
    may_overflow = a * std::max(a, b) * std::max(scale_, 1.0L) * terms_ * margin > largest_;
  }
  return (may_underflow ? RangeFindings::may_underflow : 0) |
         (may_overflow ? RangeFindings::may_overflow : 0);
}

int RangeRule::flags_of_result(c128 value, std::span<const c128> elements) const {
  const long double size = size_of(value);
  // The largest subnormal numbers lack at most four bits, which is within the rounding of a step.
  const bool is_normal = size >= least_ / 16 && size <= largest_;
  if (form_ == Form::exponential && (is_normal || !would_fit_double(elements)))
    return RangeFindings::normal | RangeFindings::central | RangeFindings::marginal;
  if (is_normal) {
    const double reach = std::abs(std::ilogb(size)) / static_cast<double>(std::ilogb(largest_));
    return RangeFindings::normal | (reach < 0.375 ? RangeFindings::central : 0) |
           (reach > 0.75 ? RangeFindings::marginal : 0);
  }
  if (size == 0) return RangeFindings::zero;
  const bool is_elementwise = form_ == Form::product || form_ == Form::exponential;
  // An elementwise overflow gives an infinity. A NaN comes from something like (-1) ** 0.3.
  if (is_elementwise && std::isnan(size) && !std::isinf(value.re) && !std::isinf(value.im))
    return RangeFindings::normal;
  if (!std::isfinite(size)) return RangeFindings::non_finite;
  // A subnormal number that was one before has lost nothing here.
  const auto is_subnormal = [&](c128 element) { return size_of(element) < least_operand_; };
  const bool was_subnormal =
      form_ == Form::sum || (form_ == Form::product && std::ranges::any_of(elements, is_subnormal));
  return was_subnormal ? RangeFindings::normal : RangeFindings::subnormal;
}

}  // namespace crunch::stream
