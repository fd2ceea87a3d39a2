// Each of NumPy's methods turns a fraction q into a *position* among the n sorted terms. The quantile lies on
// the line between the two terms around that position.
//
// Hyndman and Fan, "Sample Quantiles in Statistical Packages", 1996.

#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/asking.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/order.hpp"

namespace crunch::language {
namespace {

/// A number or an array in double precision. Without NaNs to skip, n is a number, and so is all that follows.
struct Figure {
  Builder& builder;
  Object value;

  [[nodiscard]] Figure with(Function function, std::vector<Object> others = {}) const {
    others.insert(others.begin(), value);
    return {builder, apply(builder, function, others)};
  }
  [[nodiscard]] Figure floor() const { return with(Function::floor); }
  [[nodiscard]] Figure ceil() const { return with(Function::ceil); }
  [[nodiscard]] Figure rint() const { return with(Function::rint); }

  operator Object() const { return value; }
  Figure operator+(const Object& other) const { return with(Function::add, {other}); }
  Figure operator-(const Object& other) const { return with(Function::subtract, {other}); }
  Figure operator*(const Object& other) const { return with(Function::multiply, {other}); }
};

struct QuantileMethod {
  std::function<Figure(const Figure& n, const Figure& q)> position;
  /// Whether its positions are whole, so that the result has the type of the terms.
  bool picks_a_term = false;
};

QuantileMethod quantile_method(const Object& name) {
  using T = const Figure&;
  const auto plotting = [](double alpha, double beta) -> QuantileMethod {
    return {[=](T n, T q) { return n * q.value + (q * (1 - alpha - beta) + alpha).value - 1; }};
  };
  const auto linear = [](T n, T q) { return (n - 1) * q.value; };
  const auto averaged = [](T n, T q) {
    const Figure position = n * q.value - 1;
    return (position.ceil() + position.floor().value + 1) * 0.5;
  };
  return one_of<QuantileMethod>(
      name,
      {{"'linear'", {linear}},
       {"'lower'", {[=](T n, T q) { return linear(n, q).floor(); }, true}},
       {"'higher'", {[=](T n, T q) { return linear(n, q).ceil(); }, true}},
       {"'nearest'", {[=](T n, T q) { return linear(n, q).rint(); }, true}},
       {"'midpoint'", {[=](T n, T q) { return (linear(n, q).floor() + linear(n, q).ceil().value) * 0.5; }}},
       {"'inverted_cdf'", {[](T n, T q) { return (n * q.value - 1).ceil(); }, true}},
       {"'averaged_inverted_cdf'", {averaged}},
       {"'closest_observation'", {[](T n, T q) { return (n * q.value).rint() - 1; }, true}},
       {"'interpolated_inverted_cdf'", plotting(0, 1)},
       {"'hazen'", plotting(0.5, 0.5)},
       {"'weibull'", plotting(0, 0)},
       {"'median_unbiased'", plotting(1 / 3.0, 1 / 3.0)},
       {"'normal_unbiased'", plotting(3 / 8.0, 3 / 8.0)}});
}

/// The argument `q`.
struct Fractions {
  graph::Values values{};
  Shape shape{};
  /// What stands for it where types are promoted.
  Number model{};

  Fractions(Builder& builder, const Object& q, double whole) {
    const auto is_real = [](const Object& item) {
      return item.is_number() && item.number.sort != Number::Sort::complex;
    };
    if (is_real(q)) {
      values = {q.number.value};
      model = q.number;
    } else {
      const Array array = builder.array_of(q);
      if (array.is_complex() || array.size() == 0)
        throw InputError("q must be one or more real numbers, not " + q.describe());
      shape = array.shape();
      model = Number::of_value({}, array.type);
      if (q.is_array() || !std::ranges::all_of(q.items, is_real)) {
        values = asked_values(builder.array_of(q, dtype::float64));
      } else {
        for (const Object& item : q.items) values.push_back(item.number.value);
      }
    }
    if (whole != 1 && model.is_whole())
      model = model.type ? Number::of_value({}, dtype::float64) : Object(0.0).number;
    for (c128& value : values) {
      if (!(value.re >= 0 && value.re <= whole))
        throw InputError("q must be from 0 to " + Object(static_cast<int>(whole)).describe() + ", not " +
                         Object(value.re).describe());
      value.re /= whole;
    }
  }
};

/// Where the quantiles lie, with the fractions along the last axis.
struct Positions {
  Array ranks;
  /// The way from the term at a rank to the next, from 0 to 1.
  Array part;
  /// Whether that next term takes no part, since the position is at an end or beyond it.
  Array is_at_end;
};

/// The members of Positions, in their order.
std::array<Object, 3> position_among(const QuantileMethod& method, const Figure& n, const Figure& q) {
  const Figure position = method.position(n, q);
  const Figure within = position.with(Function::minimum, {n - 1}).with(Function::maximum, {0.0});
  const Figure is_at_end = position.with(Function::less, {0.0})
                               .with(Function::bitwise_or, {(n - 1).with(Function::less_equal, {position})});
  return {within.floor(), within - within.floor().value, is_at_end};
}

Positions positions_in(const Array& a, const Over& over, const QuantileMethod& method, const Fractions& q,
                       bool skips_nan) {
  Builder& builder = *a.builder;
  const Shape queries{std::ssize(q.values)};
  if (skips_nan) {
    const auto [ranks, part, is_at_end] =
        position_among(method, {builder, converted(count_for_ranks(a, over), dtype::float64)},
                       {builder, builder.constant(queries, dtype::float64, q.values)});
    return {converted(ranks.array, dtype::int64), part.array, is_at_end.array};
  }
  std::array<graph::Values, 3> members;
  for (const c128 fraction : q.values) {
    const auto own =
        position_among(method, {builder, static_cast<double>(over.terms(a))}, {builder, fraction.re});
    for (std::size_t i = 0; i < own.size(); ++i) members[i].push_back(own[i].number.value);
  }
  return {builder.constant(queries, dtype::int64, members[0]),
          builder.constant(queries, dtype::float64, members[1]),
          builder.constant(queries, dtype::boolean, members[2])};
}

/// As NumPy does it: from the nearer end, so that each end is exact.
Array between(const Ranked& terms, const Positions& at, Type type) {
  const Array& lower = terms.lower;
  const Array upper = where(at.is_at_end, lower, terms.upper);
  // NumPy subtracts integers in their own type.
  const bool converts_first = !lower.type.is_floating() && !lower.builder->wraps_integers;
  const Array rise = converts_first ? converted(upper, type) - converted(lower, type) : upper - lower;
  const Array is_nearer_lower = apply(Function::less, {at.part, 0.5});
  const Array step = converted(where(is_nearer_lower, at.part, at.part - 1), type);
  return converted(where(is_nearer_lower, lower, upper), type) + converted(rise, type) * step;
}

Array quantiles(const Given& given, double whole, bool skips_nan) {
  const Array a = given.array("a");
  const Over over = over_given(a, given["axis"], given["keepdims"]);
  const QuantileMethod method = quantile_method(given["method"]);
  const Fractions q(given.builder, given["q"], whole);
  const bool picks_a_term =
      method.picks_a_term || (q.model.is_whole() && given["method"].string() == "linear");
  // NumPy gives the mean here, without the axes of q.
  if (skips_nan && a.size() == 0 && !a.is_complex()) return mean(a, over);
  if (over.terms(a) == 0) throw InputError("an empty axis has no quantiles");
  if (a.type.is_boolean() && !picks_a_term)
    throw InputError("nothing lies between two booleans; convert them to numbers first");
  skips_nan &= a.type.is_floating();
  const Positions at = positions_in(a, over, method, q, skips_nan);
  const Ranked terms = at_ranks(a, over, at.ranks, !skips_nan);
  const Object model = q.model.is_whole() && q.model.type ? Number::of_value({}, dtype::float64) : q.model;
  Array result = picks_a_term ? terms.lower : between(terms, at, common_type(given.builder, {a, model, 1.0}));
  if (q.shape.empty()) return with_kept_axes(dropped(result, -1), over).in_units(a.units);
  Shape shape = q.shape;
  shape.insert(shape.end(), result.shape().begin(), result.shape().end() - 1);
  return with_kept_axes(reshaped(moved_axes(result, {-1}, {0}), shape), over,
                        static_cast<int>(q.shape.size()))
      .in_units(a.units);
}

}  // namespace

Chapter quantiles_chapter() {
  using G = const Given&;
  const std::string parameters =
      "(a, q, axis=None, !out=None, !overwrite_input=False, method='linear', keepdims=False, !weights=None)";
  const auto middle = [](const std::string& name, const char* help, decltype(&median) of) -> Definition {
    return {name + "(a, axis=None, !out=None, !overwrite_input=False, keepdims=False)", help, [=](G given) {
              const Array a = given.array("a");
              return of(a, over_given(a, given["axis"], given["keepdims"]));
            }};
  };
  return {"Quantiles",
          {middle("median", "The median", median),
           middle("nanmedian", "The median, without NaN", nanmedian),
           {"quantile" + parameters, "The values below which the fractions q lie",
            [](G given) { return quantiles(given, 1, false); }},
           {"nanquantile" + parameters, "The same, without NaN",
            [](G given) { return quantiles(given, 1, true); }},
           {"percentile" + parameters, "The values below which q percent lie",
            [](G given) { return quantiles(given, 100, false); }},
           {"nanpercentile" + parameters, "The same, without NaN",
            [](G given) { return quantiles(given, 100, true); }}}};
}

}  // namespace crunch::language
