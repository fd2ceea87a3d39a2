#include <limits>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

using ops::Reduction;

Over over_of(const Array& array, const Given& given) {
  return over_given(array, given["axis"], given["keepdims"]);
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

/// The terms that `where=` lets in. Nothing if it lets in all.
std::optional<Array> mask_of(const Array& a, const Given& given) {
  if (given["where"].is_number() && given["where"].is_true()) return std::nullopt;
  const Array mask = given.array("where");
  if (!mask.type.is_boolean()) throw InputError("where takes booleans, not " + given["where"].describe());
  return broadcast_to(mask, a.shape());
}

/// With `neutral` for the terms that `where=` leaves out.
Array masked(const Array& a, const Given& given, const Object& neutral) {
  const std::optional<Array> mask = mask_of(a, given);
  return mask ? where(*mask, a, neutral) : a;
}

/// A sum or a product, with `initial=` and `where=`.
Array accumulated(Reduction which, const Array& a, const Over& over, const Given& given) {
  const bool is_sum = which == Reduction::sum;
  const Array result = reduced(which, masked(a, given, Object::truth(!is_sum)), over);
  if (given["initial"].is_none()) return result;
  return apply(is_sum ? Function::add : Function::multiply,
               {result, converted(given.builder, given["initial"], result.type)})
      .in_units(result.units);
}

Array extreme(Reduction which, const Array& a, const Over& over, const Given& given) {
  if (given["initial"].is_none()) {
    if (mask_of(a, given)) throw InputError("min and max take where only together with initial");
    return reduced(which, a, over);
  }
  const Array initial = given.builder.array_of(given["initial"], a.type).in_units(a.units);
  if (over.terms(a) == 0) return broadcast_to(initial, sum(a, over).shape());
  return apply(which == Reduction::min ? Function::minimum : Function::maximum,
               {reduced(which, masked(a, given, initial), over), initial});
}

/// Of the terms of a floating array that `mask` lets in.
Array masked_mean(const Array& a, const Over& over, const Array& mask) {
  return (sum(where(mask, a, 0), over) / converted(sum(mask, over), a.type.real())).in_units(a.units);
}

Array mean_where(const Array& a, const Over& over, const Given& given) {
  const std::optional<Array> mask = mask_of(a, given);
  return mask ? masked_mean(as_floating(a), over, *mask) : mean(a, over);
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
Array spread_where(const Array& numbers, const Over& over, const Given& given) {
  const std::optional<Array> mask = mask_of(numbers, given);
  if (!mask) return spread_of<of_squares>(numbers, over, given);
  const Array a = as_floating(numbers);
  const Array freedom = converted(sum(*mask, over), a.type.real()) - lost_freedom(given);
  return of_squares(where(*mask, a - masked_mean(a, over.kept(), *mask), 0), over,
                    apply(Function::maximum, {freedom, 0}));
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

Array nan_place_of(Reduction which, const Array& a, const Over& over, const Given& given) {
  const double infinity = std::numeric_limits<double>::infinity();
  const Array places =
      place_of(which, nan_as(which == Reduction::argmin ? infinity : -infinity, a), over, given);
  if (!a.type.is_floating() || places.size() == 0) return places;
  const Array are_all_nan = reduced(Reduction::min, apply(Function::isnan, {a}), over);
  return least_unless_negative(where(are_all_nan, -1, 0), "all the values of a slice are NaN") + places;
}

}  // namespace

Chapter reductions_chapter() {
  const std::string typed = "(a, axis=None, dtype=None, !out=None, keepdims=False)";
  const std::string spread = "(a, axis=None, dtype=None, !out=None, ddof=0, keepdims=False, correction=None)";
  const std::string plain = "(a, axis=None, !out=None, keepdims=False)";
  using A = const Array&;
  using O = const Over&;
  using G = const Given&;
  const std::string chosen = "where=True";
  const std::string begun = "initial=None, where=True";
  const auto with = [](std::string parameters, const std::string& more) {
    return parameters.insert(parameters.size() - 1, ", " + more);
  };
  const auto least = [](A a, O over, G given) { return extreme(Reduction::min, a, over, given); };
  const auto greatest = [](A a, O over, G given) { return extreme(Reduction::max, a, over, given); };
  return {
      "Reductions",
      {reducing("sum" + with(typed, begun), "The sum",
                [](A a, O over, G given) { return accumulated(Reduction::sum, a, over, given); }),
       reducing("prod" + with(typed, begun), "The product",
                [](A a, O over, G given) { return accumulated(Reduction::prod, a, over, given); }),
       reducing("mean" + with(typed, chosen), "The mean", mean_where),
       reducing("var" + with(spread, chosen), "The variance", spread_where<mean_of_squares>),
       reducing("std" + with(spread, chosen), "The standard deviation", spread_where<root_of_squares>),
       reducing("min" + with(plain, begun), "The least value", least),
       reducing("amin" + with(plain, begun), "The same", least),
       reducing("max" + with(plain, begun), "The greatest value", greatest),
       reducing("amax" + with(plain, begun), "The same", greatest),
       reducing("any" + with(plain, chosen), "Whether any value is not zero",
                [](A a, O over, G given) { return any(masked(a, given, Object::truth(false)), over); }),
       reducing("all" + with(plain, chosen), "Whether no value is zero",
                [](A a, O over, G given) {
                  return logical_not(any(logical_not(masked(a, given, Object::truth(true))), over));
                }),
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
                [](A a, O over, G given) { return place_of(Reduction::argmax, a, over, given); }),
       reducing("nanargmin" + plain, "The first place of the least value but NaN",
                [](A a, O over, G given) { return nan_place_of(Reduction::argmin, a, over, given); }),
       reducing("nanargmax" + plain, "The first place of the greatest value but NaN",
                [](A a, O over, G given) { return nan_place_of(Reduction::argmax, a, over, given); })}};
}

}  // namespace crunch::language
