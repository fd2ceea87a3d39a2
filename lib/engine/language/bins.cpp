#include "engine/language/bins.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "crunch/bins/options.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/asking.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/reductions.hpp"
#include "engine/ops/order/bins.hpp"

namespace crunch::language {
namespace {

/// The first axes of `array` whose places `key` gives by integers alone, or else all. The others are rows of
/// weights that share their bins.
int axes_placed_by(const Array& array, const Object& key) {
  const auto is_integers = [&](const Object& item) {
    const bool is_array = item.is_array() || item.is_number() || item.sort == Object::Sort::tuple;
    return is_array && array.builder->array_of(item).type.is_integer();
  };
  const std::vector<Object> items =
      key.sort == Object::Sort::tuple && !key.is_list ? key.items : std::vector{key};
  return std::ranges::all_of(items, is_integers) ? std::min(static_cast<int>(items.size()), array.rank())
                                                 : array.rank();
}

/// 0 for booleans, then integers, reals and complex numbers.
int kind_of_numbers(Type type) {
  return type.is_complex ? 3 : type.is_floating() ? 2 : type.is_integer() ? 1 : 0;
}

}  // namespace

Bins::Bins(const Array& numbers, Index count)
    : operands_{converted(numbers, numbers.type.bytes() < 8 ? dtype::int32 : dtype::int64)}, count_(count) {}

Bins::Bins(const Array& x, const graph::Values& edges)
    : operands_{x, x.builder->constant({std::ssize(edges)}, x.type, edges)},
      count_(std::ssize(edges) - 1),
      unevenness_(unevenness_of(edges | std::views::transform(&c128::re))) {}

Array Bins::counts() const {
  Builder& builder = *operands_[0].builder;
  if (operands_[0].size() == 0 || count_ == 0) return builder.constant({count_}, dtype::int64, {});
  return builder.call("bincount", ops::make_bin_counts(builder.value_of(operands_[0]), {count_, unevenness_}),
                      operands_)[0];
}

Array Bins::sums(const Array& weights) const {
  Builder& builder = *weights.builder;
  if (weights.is_complex()) {
    return apply(Function::make_complex,
                 {sums(apply(Function::real, {weights})), sums(apply(Function::imag, {weights}))});
  }
  if (weights.size() == 0 || count_ == 0) {
    Shape shape = weights.shape();
    shape.back() = count_;
    return builder.constant(shape, dtype::float64, {});
  }
  const Array terms =
      converted(weights, casts_safely(weights.type, dtype::float32) ? dtype::float32 : dtype::float64);
  const Array entries = builder.call(
      "bins", ops::make_bin_entries(builder.value_of(operands_[0]), {count_, unevenness_}), operands_)[0];
  return builder.call("bincount", ops::make_bin_sums(builder.value_of(terms), count_), {terms, entries})[0];
}

Array Bins::whole_sums(const Array& weights) const {
  // A double holds every sum of digits of this width.
  const int digit_bits =
      53 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(weights.extent(-1))));
  const auto bits = static_cast<int>(8 * weights.type.bytes());
  const auto summed = [&](const Array& digits) { return converted(sums(digits), dtype::int64); };
  if (bits <= digit_bits) return summed(weights);
  const Array wide = converted(weights, dtype::int64);
  std::optional<Array> total;
  for (int shift = 0; shift < bits; shift += digit_bits) {
    Array digits = apply(Function::right_shift, {wide, shift});
    if (shift + digit_bits < bits)
      digits = apply(Function::bitwise_and, {digits, (Index{1} << digit_bits) - 1});
    const Array own = apply(Function::left_shift, {summed(digits), shift});
    total = total ? *total + own : own;
  }
  return *total;
}

std::array<Number, 2> asked_range(const Array& array) {
  const Over all = over_given(array, {}, Object::truth(false));
  const std::vector<Object> ends{reduced(ops::Reduction::min, array, all),
                                 reduced(ops::Reduction::max, array, all)};
  const graph::Values values = asked_values(stacked(*array.builder, ends, 0));
  return {Number::of_value(values[0], array.type), Number::of_value(values[1], array.type)};
}

Array added_at(const Array& array, const Object& key, const Object& values) {
  Builder& builder = *array.builder;
  const Array terms = builder.array_of(values, values.is_python_number()
                                                   ? std::optional(common_type(builder, {array, values}))
                                                   : std::nullopt);
  if (kind_of_numbers(terms.type) > kind_of_numbers(array.type))
    throw InputError("add.at can't add " + numpy_name(terms.type) + " to an array of " +
                     numpy_name(array.type));
  const auto first_other = array.shape().begin() + axes_placed_by(array, key);
  const Shape placed(array.shape().begin(), first_other);
  const Shape others(first_other, array.shape().end());
  const Index count = element_count(placed);
  const Array places = subscripted(reshaped(ramp(builder, count), placed), key);
  Shape picked = places.shape();
  picked.insert(picked.end(), others.begin(), others.end());
  const Array each = broadcast_to(terms.in_units(""), picked);
  if (each.size() == 0) return array;

  const Bins bins(reshaped(places, {-1}), count);
  const bool is_floating = array.type.is_floating();
  const Type wide = is_floating ? Type{true, array.is_complex()} : dtype::int64;
  Array sums;
  if (terms.rank() == 0) {
    const Array counts = expanded(bins.counts(), 0);
    sums = where(apply(Function::less, {0, counts}),
                 converted(counts, wide) * converted(terms.in_units(""), wide), 0);
  } else {
    const Array rows = transposed(reshaped(each, {places.size(), -1}), {1, 0});
    sums = is_floating ? bins.sums(rows) : bins.whole_sums(rows);
  }
  const Array more =
      reshaped(broadcast_to(transposed(sums, {1, 0}), {count, element_count(others)}), array.shape());
  return converted(converted(array, wide).in_units("") + more.arranged_as(Arrangement::bare), array.type)
      .in_units(array.units);
}

}  // namespace crunch::language
