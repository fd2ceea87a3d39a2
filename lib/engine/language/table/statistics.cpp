// The reductions that are made of others, and comparisons within a tolerance.

#include <fmt/core.h>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

Object ptp(const Given& given) {
  const Array a = given.array("a");
  const Over over = over_given(a, given["axis"], given["keepdims"]);
  return reduced(ops::Reduction::max, a, over) - reduced(ops::Reduction::min, a, over);
}

Object count_nonzero(const Given& given) {
  const Array truths = converted(given.array("a"), dtype::boolean);
  return sum(truths, over_given(truths, given["axis"], given["keepdims"])).in_units("");
}

/// They have the shape of `a`, or that of the axes that are averaged.
Array placed_weights(Array weights, const Array& a, const Over& over, bool has_axis) {
  if (weights.shape() == a.shape()) return weights;
  Shape shape;
  for (const int axis : over.axes) shape.push_back(a.extent(axis));
  if (!has_axis || weights.shape() != shape) {
    throw InputError(
        fmt::format("the weights need the array's shape {}, or that of the axes given, and not {}",
                    to_string(a.shape()), to_string(weights.shape())));
  }
  while (weights.rank() < a.rank()) weights = expanded(weights, -1);
  return moved_axes(weights, all_axes(std::ssize(shape)), {over.axes.begin(), over.axes.end()});
}

Object average(const Given& given) {
  const Array a = given.array("a");
  const Over over = over_given(a, given["axis"], given["keepdims"]);
  const auto result = [&](const Array& means, const Array& total) {
    return given["returned"].is_true() ? Object::tuple({means, broadcast_to(total, means.shape())}) : means;
  };
  if (given["weights"].is_none()) {
    const Array means = mean(a, over);
    return result(means, given.builder.filled({}, means.type, Number::of_integer(over.terms(a))));
  }
  const Array values = as_floating(a);
  Array weights = placed_weights(given.array("weights"), a, over, !given["axis"].is_none());
  weights = converted(weights, common_type(given.builder, {values, weights}));
  const Array total = sum(weights, over);
  return result((sum(values * weights, over) / total).in_units(a.units), total);
}

Array isclose(const Given& given) {
  Builder& builder = given.builder;
  const auto operand = [&](const char* name) {
    return given[name].is_number() ? given[name] : given.array(name);
  };
  const Type type = common_type(builder, {operand("a"), operand("b"), 1.0});
  const Array a = builder.array_of(given["a"], type);
  const Array b = builder.array_of(given["b"], type);
  const auto both = [&](const Object& one, const Object& other) { return operate(builder, "&", one, other); };
  const Array allowed = given["atol"] + given["rtol"] * apply(Function::abs, {b});
  const Array is_near = apply(Function::less_equal, {apply(Function::abs, {a - b}), allowed});
  Object is_close =
      operate(builder, "|", both(is_near, apply(Function::isfinite, {b})), apply(Function::equal, {a, b}));
  if (given["equal_nan"].is_true())
    is_close =
        operate(builder, "|", is_close, both(apply(Function::isnan, {a}), apply(Function::isnan, {b})));
  return is_close.array;
}

Object array_equal(const Given& given) {
  const Array a = given.array("a1");
  const Array b = given.array("a2");
  if (a.shape() != b.shape()) return Object::truth(false);
  Array is_equal = apply(Function::equal, {a, b});
  if (given["equal_nan"].is_true())
    is_equal = where(apply(Function::isnan, {a}), apply(Function::isnan, {b}), is_equal);
  return called(given.builder, "all", {is_equal});
}

}  // namespace

Chapter statistics_chapter() {
  using G = const Given&;
  const std::string tolerances = "(a, b, rtol=1e-05, atol=1e-08, equal_nan=False)";
  return {
      "Statistics and comparisons",
      {{"ptp(a, axis=None, !out=None, keepdims=False)", "The greatest value less the least", ptp},
       {"count_nonzero(a, axis=None, keepdims=False)", "How many values are not zero", count_nonzero},
       {"average(a, axis=None, weights=None, returned=False, keepdims=False)",
        "The weighted mean, and perhaps the sum of the weights", average},
       {"isclose" + tolerances, "Whether abs(a - b) <= atol + rtol * abs(b)", isclose},
       {"allclose" + tolerances, "Whether that holds everywhere",
        [](G given) { return called(given.builder, "all", {isclose(given)}); }},
       {"array_equal(a1, a2, equal_nan=False)", "Whether they have the same shape and values", array_equal}}};
}

}  // namespace crunch::language
