#include "engine/language/reductions.hpp"

#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/order.hpp"
#include "engine/language/units.hpp"
#include "engine/ops/arrays/squares.hpp"
#include "engine/ops/signals/spectra.hpp"

namespace crunch::language {
namespace {

Array wide_squares(const Array& array) {
  Builder& builder = *array.builder;
  if (array.type.is_double)
    return builder.call("square", ops::make_wide_squares(builder.value_of(array)), {array})[0];
  const Type wide{true, array.is_complex()};
  return apply(Function::abs_squared,
               {builder.call("convert", ops::make_convert(builder.value_of(array), wide), {array})[0]});
}

}  // namespace

Index Over::terms(const Array& array) const {
  Index count = 1;
  for (const int axis : axes) count *= array.extent(axis);
  return count;
}

Over over_given(const Array& array, const Object& axis, const Object& keepdims) {
  return {axes_within(axis.is_none() ? all_axes(array.rank()) : axis.integers(), array.rank()),
          keepdims.is_true()};
}

Array reduced(ops::Reduction reduction, Array array, Over over) {
  const bool is_sum = reduction == ops::Reduction::sum;
  const bool accumulates = is_sum || reduction == ops::Reduction::prod;
  if (!accumulates && array.is_complex())
    throw InputError("complex numbers have no order; take abs or real first");
  if (!accumulates && over.terms(array) == 0)
    throw InputError("an empty axis has no least or greatest value");
  const bool is_narrow_sum = is_sum && array.type.is_unsigned() && array.type.bytes() < 8;
  if (accumulates && over.axes.empty() && !array.type.is_floating())
    array = converted(array, array.type.is_unsigned() ? dtype::uint64 : dtype::int64);
  const bool keeps_units =
      is_sum ? !is_date(array.units) : reduction == ops::Reduction::min || reduction == ops::Reduction::max;
  Builder& builder = *array.builder;
  const std::string units = keeps_units ? array.units : "";
  // One axis after another, from the innermost, so that any of them may be longer than memory.
  std::ranges::sort(over.axes, std::greater{});
  for (const int axis : over.axes) {
    array = builder.call("reduce", ops::make_reduction(reduction, builder.value_of(array), axis), {array})[0]
                .in_units(units);
  }
  for (auto axis = over.axes.rbegin(); over.keeps_axes && axis != over.axes.rend(); ++axis)
    array = expanded(array, *axis);
  array.is_narrow_sum |= is_narrow_sum && !builder.wraps_integers;
  return array;
}

Array sum(const Array& array, const Over& over) { return reduced(ops::Reduction::sum, array, over); }

Array mean(const Array& array, const Over& over) {
  const Index terms = over.terms(array);
  if (array.type.is_floating()) return (sum(array, over) / terms).in_units(array.units);
  const bool may_wrap = greatest_of(array.type) * terms >= Integer{1} << 62;
  const Array total =
      converted(sum(may_wrap ? converted(array, dtype::float64) : array, over), dtype::float64);
  return converted(total / terms, array.builder->made_type()).in_units(array.units);
}

Array median_of_segments(const Array& powers) {
  return median(powers, {{powers.rank() - 1}}) / ops::median_bias(powers.extent(-1));
}

Array root_of_squares(const Array& array, const Over& over, const Object& divisor) {
  Builder& builder = *array.builder;
  const Array sums = sum(wide_squares(as_floating(array)), over);
  const Array divisors = divisor.is_array()
                             ? converted(divisor.array, dtype::float64)
                             : builder.constant(sums.shape(), dtype::float64, {{divisor.real(), 0}});
  return builder.call("sqrt", ops::make_root_of_squares(builder.value_of(sums)), {sums, divisors})[0]
      .in_units(units_of_span(array.units));
}

Array mean_of_squares(const Array& array, const Over& over, const Object& divisor) {
  // In double precision, squares fit wherever their mean does.
  if (array.type.is_double) return sum(apply(Function::abs_squared, {array}), over) / divisor;
  return converted(sum(wide_squares(array), over) / divisor, array.type.real());
}

Array scale_towards_one(const Array& array, const Over& over) {
  const double most = array.type.is_double ? 900 : 100;
  const Array exponent =
      apply(Function::floor, {apply(Function::log2, {mean(apply(Function::abs, {array}), over.kept())})});
  const Array bounded = apply(Function::minimum, {apply(Function::maximum, {exponent, -most}), most});
  return apply(Function::power, {0.5, where(apply(Function::isnan, {exponent}), 0, bounded)});
}

}  // namespace crunch::language
