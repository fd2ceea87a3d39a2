// The commonest functions of scipy.stats.

#include <cfloat>
#include <cmath>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/order.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

Array real_sample(const Given& given) {
  if (given.array("a").is_complex())
    throw InputError("this takes real numbers, not " + given["a"].describe());
  return as_floating(given.array("a"));
}

/// NaN where the `spread` is lost in the rounding of the `centre`, as in SciPy.
Array unless_constant(const Array& values, const Array& spread, const Array& centre) {
  const double epsilon = centre.type.is_double ? DBL_EPSILON : FLT_EPSILON;
  return where(apply(Function::less_equal, {spread, apply(Function::abs, {centre}) * epsilon}), std::nan(""),
               values);
}

Object zscore(const Given& given) {
  const Array a = real_sample(given);
  const auto prefix = one_of<std::string>(given["nan_policy"], {{"'propagate'", ""}, {"'omit'", "nan"}});
  const Object kept = Object::truth(true);
  const Array centre = called(given.builder, prefix + "mean", {a, given["axis"], {}, {}, kept}).array;
  const Array spread =
      called(given.builder, prefix + "std", {a, given["axis"], {}, {}, given["ddof"], kept}).array;
  return unless_constant((a - centre) / spread, spread, centre);
}

Object sem(const Given& given) {
  const Array a = real_sample(given);
  const Object spread =
      called(given.builder, "std", {a, given["axis"], {}, {}, given["ddof"], given["keepdims"]});
  const Index terms = over_given(a, given["axis"], given["keepdims"]).terms(a);
  return (spread / std::sqrt(static_cast<double>(terms))).in_units(spread.array.units);
}

/// The mean third or fourth power of the deviations, in standard deviations, and the count of the terms.
std::pair<Array, double> standard_moment(const Given& given, int order) {
  const Array a = real_sample(given);
  const Over over = over_given(a, given["axis"], given["keepdims"]);
  const Array centre = mean(a, over.kept());
  const Array deviations = a - centre;
  const Array squares = deviations * deviations;
  const Array variance = mean(squares, over);
  const Array spread = apply(Function::sqrt, {variance});
  const Array moment = mean(squares * (order == 3 ? deviations : squares), over) /
                       (variance * (order == 3 ? spread : variance));
  return {unless_constant(moment, spread, mean(a, over)), static_cast<double>(over.terms(a))};
}

Object skew(const Given& given) {
  const auto [moment, n] = standard_moment(given, 3);
  return given["bias"].is_true() || n < 3 ? moment : moment * (std::sqrt((n - 1) * n) / (n - 2));
}

Object kurtosis(const Given& given) {
  const auto [moment, n] = standard_moment(given, 4);
  const Array excess = given["bias"].is_true() || n < 4
                           ? moment - 3
                           : (moment * (n + 1) - 3 * (n - 1)) * ((n - 1) / ((n - 2) * (n - 3)));
  return given["fisher"].is_true() ? excess : excess + 3;
}

Object central_moment(const Given& given) {
  const Array a = real_sample(given);
  const Over over = over_given(a, given["axis"], given["keepdims"]);
  const Index order = given["order"].integer();
  if (order < 2) throw InputError("only moments from the order 2 on are supported");
  return mean(apply(Function::power, {a - mean(a, over.kept()), order}), over);
}

Object median_abs_deviation(const Given& given) {
  const Array x = given.array("x");
  if (x.is_complex()) throw InputError("this takes real numbers, not " + given["x"].describe());
  const Over over = over_given(x, given["axis"], given["keepdims"]);
  // The third quartile of the normal distribution.
  const double scale = given["scale"].is_number()
                           ? given["scale"].real()
                           : one_of<double>(given["scale"], {{"'normal'", 0.6744897501960817}});
  return median(apply(Function::abs, {x - median(x, over.kept())}), over) / scale;
}

Object interquartile_range(const Given& given) {
  const Array x = given.array("x");
  const auto name =
      one_of<std::string>(given["nan_policy"], {{"'propagate'", "percentile"}, {"'omit'", "nanpercentile"}});
  if (!x.type.is_floating() || given["rng"].sequence().size() != 2)
    throw InputError("iqr takes floating numbers, and two percentiles");
  const Array ends =
      call_function(given.builder, definitions().at(name),
                    {{"", x}, {"", given["rng"]}, {"axis", given["axis"]}, {"keepdims", given["keepdims"]}})
          .array;
  return converted(apply(Function::abs, {subscripted(ends, 1) - subscripted(ends, 0)}), x.type);
}

Object entropy(const Given& given) {
  const Array counts = given.array("pk");
  if (!counts.type.is_floating() && counts.type.bytes() < 4)
    throw InputError("entropy takes no narrow integers");
  const Over over = over_given(counts, given["axis"], given["keepdims"]);
  const Array nats =
      sum(called(given.builder, "scipy.special.entr", {counts / sum(counts, over.kept())}).array, over);
  if (given["base"].is_none()) return nats;
  if (!(given["base"].real() > 0)) throw InputError("the base must be positive");
  return nats / std::log(given["base"].real());
}

}  // namespace

Chapter moments_chapter() {
  const std::string rest = "!nan_policy='propagate', keepdims=False)";
  return {"Moments",
          {{"scipy.stats.zscore(a, axis=0, ddof=0, nan_policy='propagate')",
            "The deviations from the mean, in standard deviations", zscore},
           {"scipy.stats.sem(a, axis=0, ddof=1, " + rest, "The standard error of the mean", sem},
           {"scipy.stats.moment(a, order=1, axis=0, !nan_policy='propagate', !center=None, keepdims=False)",
            "The mean power of the deviations from the mean", central_moment},
           {"scipy.stats.median_abs_deviation(x, axis=0, !center=None, scale=1.0, " + rest,
            "The median distance from the median", median_abs_deviation},
           {"scipy.stats.iqr(x, axis=None, rng=(25,75), !scale=1.0, nan_policy='propagate', "
            "!interpolation='linear', keepdims=False)",
            "The distance between two percentiles", interquartile_range},
           {"scipy.stats.entropy(pk, !qk=None, base=None, axis=0, " + rest,
            "Shannon's entropy of counts or probabilities", entropy},
           {"scipy.stats.skew(a, axis=0, bias=True, " + rest, "The skewness", skew},
           {"scipy.stats.kurtosis(a, axis=0, fisher=True, bias=True, " + rest,
            "The kurtosis, which for Fisher is 0 in a normal sample", kurtosis}}};
}

}  // namespace crunch::language
