#include <limits>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

using ops::Reduction;

Over over_of(const Array& array, const Given& given) {
  const Object& axis = given["axis"];
  return {axes_within(axis.is_none() ? all_axes(array.rank()) : axis.integers(), array.rank()),
          given["keepdims"].is_true()};
}

/// With `dtype=`, the terms are converted first, and the result has that type.
Definition reducing(const std::string& signature, const char* help,
                    const std::function<Array(const Array&, const Over&, const Given&)>& reduce) {
  return {signature, help, [=](const Given& given) {
            const Array a = given.array("a");
            if (!given.arguments.contains("dtype") || given["dtype"].is_none())
              return reduce(a, over_of(a, given), given);
            const Type type = given["dtype"].data_type();
            const Array result = reduce(converted(a, type), over_of(a, given), given);
            if (result.type.is_floating() && !type.is_floating())
              throw InputError("a mean or a spread needs a floating dtype; round it afterwards");
            return converted(result, type);
          }};
}

Array nan_as(const Object& value, const Array& a) {
  return a.type.is_floating() ? where(apply(Function::isnan, {a}), value, a) : a;
}

/// Counted exactly, and then in the precision of `a`.
Array count_of_numbers(const Array& a, const Over& over) {
  return converted(sum(logical_not(apply(Function::isnan, {a})), over), a.type.real());
}

Array nanmean(const Array& a, const Over& over) {
  if (!a.type.is_floating()) return mean(a, over);
  return (sum(nan_as(0, a), over) / count_of_numbers(a, over)).in_units(a.units);
}

/// `mean_of_squares` for a variance, and `root_of_squares` for a standard deviation.
using OfSquares = decltype(&mean_of_squares);

/// The array API calls it `correction`.
double lost_freedom(const Given& given) {
  if (!given.left_out.contains("ddof") && !given.left_out.contains("correction"))
    throw InputError("ddof and correction exclude each other");
  return given[given.left_out.contains("correction") ? "ddof" : "correction"].real();
}

template <OfSquares of_squares>
Array spread_of(const Array& a, const Over& over, const Given& given) {
  const double freedom = std::max(static_cast<double>(over.terms(a)) - lost_freedom(given), 0.0);
  if (a.type.is_floating()) return of_squares(a - mean(a, over.kept()), over, freedom);
  // Single precision might not hold the integers, though it holds their spread.
  return converted(spread_of<of_squares>(converted(a, dtype::float64), over, given),
                   given.builder.made_type());
}

template <OfSquares of_squares>
Array nan_spread_of(const Array& a, const Over& over, const Given& given) {
  if (!a.type.is_floating()) return spread_of<of_squares>(a, over, given);
  const Array deviations = where(apply(Function::isnan, {a}), 0, a - nanmean(a, over.kept()));
  const Array freedom = count_of_numbers(a, over) - lost_freedom(given);
  return where(apply(Function::less, {0, freedom}), of_squares(deviations, over, freedom), std::nan(""));
}

Array nan_extreme(Reduction which, const Array& a, const Over& over) {
  if (!a.type.is_floating()) return reduced(which, a, over);
  const double infinity = std::numeric_limits<double>::infinity();
  const Array are_all_nan = reduced(Reduction::min, apply(Function::isnan, {a}), over);
  return where(are_all_nan, std::nan(""),
               reduced(which, nan_as(which == Reduction::min ? infinity : -infinity, a), over));
}

Array any(const Array& a, const Over& over) {
  const Array truths = converted(a, dtype::boolean);
  return over.terms(a) == 0 ? converted(sum(truths, over), dtype::boolean)
                            : reduced(Reduction::max, truths, over);
}

Array place_of(Reduction which, const Array& a, const Over& over, const Given& given) {
  if (!given["axis"].is_none())
    return reduced(which, a, {{axis_within(given["axis"].integer(), a.rank())}, over.keeps_axes});
  return reshaped(reduced(which, reshaped(a, {-1}), {{0}}), Shape(over.keeps_axes ? a.rank() : 0, 1));
}

Object norm(const Given& given) {
  const Array x = as_floating(given.array("x"));
  const Over over = over_of(x, given);
  const std::string order = given["ord"].describe();
  if (!given["axis"].is_none() && (over.axes.empty() || over.axes.size() > 2))
    throw InputError("norm takes one axis or two");
  if (order != "None" && ((order != "2" && order != "2.0") || over.axes.size() != 1) &&
      (order != "'fro'" || over.axes.size() != 2)) {
    throw InputError("norm supports only the 2-norm of vectors and the Frobenius norm of matrices");
  }
  return root_of_squares(x, over, 1);
}

}  // namespace

Chapter reductions_chapter() {
  const std::string typed = "(a, axis=None, dtype=None, !out=None, keepdims=False)";
  const std::string spread = "(a, axis=None, dtype=None, !out=None, ddof=0, keepdims=False, correction=None)";
  const std::string plain = "(a, axis=None, !out=None, keepdims=False)";
  using A = const Array&;
  using O = const Over&;
  using G = const Given&;
  return {
      "Reductions",
      {reducing("sum" + typed, "The sum", [](A a, O over, G) { return sum(a, over); }),
       reducing("prod" + typed, "The product",
                [](A a, O over, G) { return reduced(Reduction::prod, a, over); }),
       reducing("mean" + typed, "The mean", [](A a, O over, G) { return mean(a, over); }),
       reducing("median(a, axis=None, !out=None, !overwrite_input=False, keepdims=False)", "The median",
                [](A a, O over, G) { return median(a, over); }),
       reducing("var" + spread, "The variance", spread_of<mean_of_squares>),
       reducing("std" + spread, "The standard deviation", spread_of<root_of_squares>),
       reducing("min" + plain, "The least value",
                [](A a, O over, G) { return reduced(Reduction::min, a, over); }),
       reducing("max" + plain, "The greatest value",
                [](A a, O over, G) { return reduced(Reduction::max, a, over); }),
       reducing("any" + plain, "Whether any value is not zero", [](A a, O over, G) { return any(a, over); }),
       reducing("all" + plain, "Whether no value is zero",
                [](A a, O over, G) { return logical_not(any(logical_not(a), over)); }),
       {"norm(x, ord=None, axis=None, keepdims=False)", "The 2-norm, or the Frobenius norm", norm},
       {"scipy.linalg.norm(a, ord=None, axis=None, keepdims=False)", "The same",
        [](G given) {
          return called(given.builder, "norm", {given["a"], given["ord"], given["axis"], given["keepdims"]});
        }},
       reducing("nansum" + typed, "The sum, without NaN",
                [](A a, O over, G) { return sum(nan_as(0, a), over); }),
       reducing("nanprod" + typed, "The product, without NaN",
                [](A a, O over, G) { return reduced(Reduction::prod, nan_as(1, a), over); }),
       reducing("nanmean" + typed, "The mean, without NaN", [](A a, O over, G) { return nanmean(a, over); }),
       reducing("nanvar" + spread, "The variance, without NaN", nan_spread_of<mean_of_squares>),
       reducing("nanstd" + spread, "The standard deviation, without NaN", nan_spread_of<root_of_squares>),
       reducing("nanmin" + plain, "The least value but NaN",
                [](A a, O over, G) { return nan_extreme(Reduction::min, a, over); }),
       reducing("nanmax" + plain, "The greatest value but NaN",
                [](A a, O over, G) { return nan_extreme(Reduction::max, a, over); }),
       reducing("argmin" + plain, "The first place of the least value",
                [](A a, O over, G given) { return place_of(Reduction::argmin, a, over, given); }),
       reducing("argmax" + plain, "The first place of the greatest value",
                [](A a, O over, G given) { return place_of(Reduction::argmax, a, over, given); })}};
}

}  // namespace crunch::language
