#include <algorithm>
#include <complex>

#include "engine/references/elementwise.hpp"

namespace crunch::reference {
namespace {

using TakeTerm = std::function<void(c128)>;
using EachTerm = std::function<void(const TakeTerm&)>;

void for_each_term(const ItemArray& terms, int axis, const TakeTerm& take) {
  constexpr Index piece = 1 << 16;
  Region part = whole(terms.shape);
  for (; part.start[axis] < terms.shape[axis]; part.start[axis] += piece) {
    part.count[axis] = std::min(piece, terms.shape[axis] - part.start[axis]);
    for (const c128 term : terms.values(part)) take(term);
  }
}

c128 shortened(std::complex<long double> value) {
  return {static_cast<double>(value.real()), static_cast<double>(value.imag())};
}

Deviation check_sum(Type type, const EachTerm& each_term, c128 actual) {
  std::complex<long double> sum = 0;
  long double magnitudes = 0;
  each_term([&](c128 term) {
    sum += std::complex<long double>(term.re, term.im);
    magnitudes += std::abs(term.re) + std::abs(term.im);
  });
  // Some order of the terms may overflow.
  if (!(magnitudes < precision_of(type).largest)) return {};
  return deviation_of(type, 64, magnitudes, actual, shortened(sum));
}

Deviation check_product(const ReduceOptions& options, const EachTerm& each_term, c128 actual) {
  std::complex<long double> product = 1;
  long double least = 1;
  long double greatest = 1;
  each_term([&](c128 factor) {
    product *= std::complex<long double>(factor.re, factor.im);
    least = std::min(least, std::abs(product));
    greatest = std::max(greatest, std::abs(product));
  });
  // The product of some run of the factors may underflow or overflow.
  if (!(least / greatest > precision_of(options.type).least_normal)) return {};
  return deviation_of(options.type, 4 * static_cast<double>(options.length + 1), std::abs(product), actual,
                      shortened(product));
}

/// Unsigned arithmetic wraps, and its bits are those of a signed result too.
Deviation check_exact_total(const ReduceOptions& options, const EachTerm& each_term, c128 actual) {
  const bool is_sum = options.to == ReduceTo::sum;
  std::uint64_t total = is_sum ? 0 : 1;
  each_term([&](c128 term) {
    const auto bits = static_cast<std::uint64_t>(graph::integer_in(term));
    total = is_sum ? total + bits : total * bits;
  });
  return difference_of(actual, graph::value_of_integer(wrapped_to(options.result_type(), total)));
}

Deviation check_extreme(const ReduceOptions& options, const EachTerm& each_term, c128 actual) {
  const bool is_max = options.to == ReduceTo::max || options.to == ReduceTo::argmax;
  // Large integers may differ in their second parts alone.
  const auto is_less = [](c128 a, c128 b) { return std::pair(a.re, a.im) < std::pair(b.re, b.im); };
  c128 best{};
  Index best_place = -1;
  Index place = 0;
  each_term([&](c128 term) {
    const bool is_better = std::isnan(term.re) || (is_max ? is_less(best, term) : is_less(term, best));
    if (best_place < 0 || (is_better && !std::isnan(best.re))) {
      best = term;
      best_place = place;
    }
    ++place;
  });
  return difference_of(actual, options.finds_place() ? graph::value_of_integer(best_place) : best);
}

}  // namespace

Deviation check_reduction(const ReduceOptions& options, const ItemArray& terms, int axis, c128 actual) {
  const EachTerm each_term = [&](const TakeTerm& take) { for_each_term(terms, axis, take); };
  if (!options.accumulates()) return check_extreme(options, each_term, actual);
  if (!options.type.is_floating()) return check_exact_total(options, each_term, actual);
  return options.to == ReduceTo::sum ? check_sum(options.type, each_term, actual)
                                     : check_product(options, each_term, actual);
}

}  // namespace crunch::reference
