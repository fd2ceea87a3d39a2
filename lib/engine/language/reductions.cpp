#include "engine/language/reductions.hpp"

#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/units.hpp"
#include "engine/ops/arrays/median_and_interp.hpp"
#include "engine/ops/arrays/squares.hpp"
#include "engine/ops/signals/spectra.hpp"

namespace crunch::language {
namespace {

Array wide_squares(const Array& array) {
  Builder& builder = *array.builder;
  return builder.call("square", ops::make_wide_squares(builder.value_of(array)), {array})[0];
}

}  // namespace

Index Over::terms(const Array& array) const {
  Index count = 1;
  for (const int axis : axes) count *= array.extent(axis);
  return count;
}

Array reduced(ops::Reduction reduction, Array array, Over over) {
  const bool is_sum = reduction == ops::Reduction::sum;
  if (!is_sum && array.is_complex())
    throw InputError("complex numbers have no order; take abs or real first");
  if (!is_sum && over.terms(array) == 0) throw InputError("an empty axis has no least or greatest value");
  if (is_sum && array.data.kind == Kind::boolean) array = converted(array, {Kind::integer});
  const bool gives_places = reduction == ops::Reduction::argmin || reduction == ops::Reduction::argmax;
  Builder& builder = *array.builder;
  const std::string units = gives_places || (is_sum && is_date(array.units)) ? "" : array.units;
  // One axis after another, from the innermost, so that any of them may be longer than memory.
  std::ranges::sort(over.axes, std::greater{});
  for (const int axis : over.axes) {
    array = builder
                .call("reduce", ops::make_reduction(reduction, builder.value_of(array), axis), {array},
                      gives_places ? Kind::integer : array.data.kind)[0]
                .in_units(units);
  }
  for (auto axis = over.axes.rbegin(); over.keeps_axes && axis != over.axes.rend(); ++axis)
    array = expanded(array, *axis);
  return array;
}

Array sum(const Array& array, const Over& over) { return reduced(ops::Reduction::sum, array, over); }

Array mean(const Array& array, const Over& over) {
  return (sum(array, over) / over.terms(array)).in_units(array.units);
}

Array median(const Array& array, const Over& over) {
  if (array.is_complex()) throw InputError("complex numbers have no order; take abs or real first");
  if (over.terms(array) == 0) return mean(array, over);
  Builder& builder = *array.builder;
  Array terms = as_floating(array);
  Shape result = array.shape();
  for (const int axis : over.axes) result[axis] = over.keeps_axes ? 1 : -1;
  std::erase(result, -1);
  const int axis = over.axes.size() == 1 ? over.axes[0] : array.rank() - static_cast<int>(over.axes.size());
  if (over.axes.size() != 1) {
    // A median of medians is no median, so several axes become one.
    Shape last = all_axes(array.rank());
    last.erase(last.begin(), last.begin() + axis);
    terms = moved_axes(terms, {over.axes.begin(), over.axes.end()}, last);
    Shape flat(terms.shape().begin(), terms.shape().begin() + axis);
    flat.push_back(over.terms(array));
    terms = reshaped(terms, flat);
  }
  return reshaped(builder.call("median", ops::make_median(builder.value_of(terms), axis), {terms})[0], result)
      .in_units(array.units);
}

Array median_of_segments(const Array& powers) {
  return median(powers, {{powers.rank() - 1}}) / ops::median_bias(powers.extent(-1));
}

Array root_of_squares(const Array& array, const Over& over, const Object& divisor) {
  Builder& builder = *array.builder;
  const Array sums = sum(wide_squares(as_floating(array)), over);
  const Array divisors = divisor.is_array() ? converted(divisor.array, {})
                                            : builder.constant(sums.shape(), {}, {{divisor.real(), 0}});
  return builder.call("sqrt", ops::make_root_of_squares(builder.value_of(sums)), {sums, divisors})[0]
      .in_units(units_of_span(array.units));
}

Array mean_of_squares(const Array& array, const Over& over, const Object& divisor) {
  // In double precision, squares fit wherever their mean does.
  if (array.data.type.is_double) return sum(apply(Function::abs_squared, {array}), over) / divisor;
  return converted(sum(wide_squares(array), over) / divisor, {Kind::floating, array.data.type.real()});
}

Array scale_towards_one(const Array& array, const Over& over) {
  const double most = array.data.type.is_double ? 900 : 100;
  const Array exponent =
      apply(Function::floor, {apply(Function::log2, {mean(apply(Function::abs, {array}), over.kept())})});
  const Array bounded = apply(Function::minimum, {apply(Function::maximum, {exponent, -most}), most});
  return apply(Function::power, {0.5, where(apply(Function::isnan, {exponent}), 0, bounded)});
}

}  // namespace crunch::language
