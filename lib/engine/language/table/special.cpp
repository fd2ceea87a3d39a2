// The functions of scipy.special that are made of others.

#include <cmath>
#include <limits>

#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

Array real_operand(const Given& given, const char* name) {
  const Array x = given.array(name);
  if (x.is_complex()) throw InputError("real numbers are needed here, not " + given[name].describe());
  return as_floating(x);
}

/// Near one half, the quotient is near 1, and its logarithm would lose digits.
Object logit(const Given& given) {
  const Array x = real_operand(given, "x");
  const Array s = 2 * (x - 0.5);
  return where(apply(Function::less, {apply(Function::abs, {s}), 0.4}),
               apply(Function::log1p, {s}) - apply(Function::log1p, {0 - s}),
               apply(Function::log, {x / (1 - x)}));
}

Array times_logarithm(const Array& x, Function logarithm, const Array& y) {
  const Array zero = where(apply(Function::isnan, {y}), y, 0);
  return where(apply(Function::equal, {x, 0}), zero, x * apply(logarithm, {y}));
}

Object entr(const Given& given) {
  const Array x = real_operand(given, "x");
  return where(apply(Function::less, {x, 0}), minus_infinity, 0 - times_logarithm(x, Function::log, x));
}

/// Terms whose exponentials are summed. The greatest is taken off them first, so that none overflows.
struct Exponents {
  Array x;
  Over over;
  Array greatest;

  Exponents(const Given& given, const char* name)
      : x(given.array(name)), over(over_given(x, given["axis"], Object::truth(true))) {
    if (!x.type.is_floating() || x.is_complex())
      throw InputError("floating real numbers are needed here, not " + given[name].describe());
    greatest = reduced(ops::Reduction::max, x, over);
  }

  [[nodiscard]] Array shifted() const {
    return x - where(apply(Function::isfinite, {greatest}), greatest, 0);
  }
};

Object softmax(const Given& given) {
  const Exponents terms(given, "x");
  const Array powers = apply(Function::exp, {terms.x - terms.greatest});
  return powers / sum(powers, terms.over);
}

Object log_softmax(const Given& given) {
  const Exponents terms(given, "x");
  return terms.shifted() - apply(Function::log, {sum(apply(Function::exp, {terms.shifted()}), terms.over)});
}

/// The greatest terms are counted apart, so that much smaller ones still show in the result.
Object logsumexp(const Given& given) {
  const Exponents terms(given, "a");
  const Over over = over_given(terms.x, given["axis"], given["keepdims"]);
  const Array is_greatest = apply(Function::equal, {terms.x, terms.greatest});
  const Array count = converted(sum(is_greatest, over), terms.x.type);
  const Array rest = sum(where(is_greatest, 0, apply(Function::exp, {terms.shifted()})), over);
  return apply(Function::log1p, {rest / count}) + apply(Function::log, {count}) +
         reduced(ops::Reduction::max, terms.x, over);
}

}  // namespace

Chapter special_chapter() {
  using G = const Given&;
  const auto weighted = [](Function logarithm) {
    return [=](G given) {
      return times_logarithm(real_operand(given, "x"), logarithm, real_operand(given, "y"));
    };
  };
  return {"Special functions",
          {{"scipy.special.expit(x)", "The logistic function, 1 / (1 + exp(-x))",
            [](G given) { return 1 / (1 + apply(Function::exp, {0 - real_operand(given, "x")})); }},
           {"scipy.special.logit(x)", "Its inverse, log(x / (1 - x))", logit},
           {"scipy.special.xlogy(x, y)", "x * log(y), which is 0 where x is", weighted(Function::log)},
           {"scipy.special.xlog1py(x, y)", "x * log1p(y), which is 0 where x is", weighted(Function::log1p)},
           {"scipy.special.entr(x)", "-x * log(x), a term of the entropy", entr},
           {"scipy.special.softmax(x, axis=None)", "exp(x) over its sum", softmax},
           {"scipy.special.log_softmax(x, axis=None)", "The logarithm of that", log_softmax},
           {"scipy.special.logsumexp(a, axis=None, !b=None, keepdims=False, !return_sign=False)",
            "The logarithm of the sum of exp(a)", logsumexp}}};
}

}  // namespace crunch::language
