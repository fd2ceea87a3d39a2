#include "engine/references/scans.hpp"

#include <algorithm>
#include <complex>

namespace crunch::reference {
namespace {

using Precise = std::complex<long double>;

double roundoff_of(Type type) { return type.is_double ? 0x1p-53 : 0x1p-24; }

template <class R>
std::vector<std::complex<R>> rounded_to(const Values& values) {
  std::vector<std::complex<R>> rounded;
  for (const c128 value : values) {
    // Without `volatile`, GCC 12 drops the rounding of a vectorised pair.
    const volatile auto re = static_cast<R>(value.re);
    const volatile auto im = static_cast<R>(value.im);
    rounded.emplace_back(+re, +im);
  }
  return rounded;
}

template <class R>
c128 value_from(std::complex<R> number) {
  return {static_cast<double>(number.real()), static_cast<double>(number.imag())};
}

/// The loops of `cumprod`, `sosfilt` and `lfilter`, in the precision `R`.
template <class R>
struct PlainLoop {
  using Number = std::complex<R>;

  PlainLoop(const Recurrence& recurrence, bool is_complex, const Values& initial)
      : recurrence(recurrence),
        is_complex(is_complex),
        coefficients(rounded_to<R>(recurrence.coefficients)),
        state(rounded_to<R>(initial)) {}

  [[nodiscard]] Number times(Number a, Number b) const {
    if (!is_complex) return a.real() * b.real();
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }

  Number step(Number x) {
    if (recurrence.rule == Recurrence::Rule::product) return state[0] = times(state[0], x);
    const Index order = recurrence.order();
    for (Index s = 0; s * order < std::ssize(state); ++s) {
      const Number* const b = &coefficients[s * (2 * order + 2)];
      const Number* const a = b + order + 1;
      Number* const z = &state[s * order];
      const Number y = times(b[0], x) + z[0];
      for (Index k = 1; k <= order; ++k) {
        const Number next = k < order ? z[k] : Number{};
        z[k - 1] = recurrence.rule == Recurrence::Rule::sections ? times(b[k], x) - times(a[k], y) + next
                                                                 : next + times(b[k], x) - times(a[k], y);
      }
      x = y;
    }
    return x;
  }

  const Recurrence& recurrence;
  bool is_complex;
  std::vector<Number> coefficients;
  std::vector<Number> state;
};

template <class R>
Values run_plain_loop(const Recurrence& recurrence, Type type, Values& state, const Values& samples) {
  PlainLoop<R> loop(recurrence, type.is_complex, state);
  Values outputs;
  for (const std::complex<R> x : rounded_to<R>(samples)) outputs.push_back(value_from(loop.step(x)));
  std::ranges::transform(loop.state, state.begin(), value_from<R>);
  return outputs;
}

std::uint64_t wrapped_bits(c128 value) { return static_cast<std::uint64_t>(graph::integer_in(value)); }

c128 value_of_bits(std::uint64_t bits, Type type) {
  return graph::value_of_integer(type.is_unsigned() ? Integer{bits}
                                                    : Integer{static_cast<std::int64_t>(bits)});
}

}  // namespace

Deviation check_running_sums(Type type, const Values& terms, Index first_terms, const Values& sums) {
  const Index end = first_terms + std::ssize(sums) - 1;
  Deviation deviation{.tolerance = 2 * roundoff_of(type) + 0x1p-53 * static_cast<double>(end)};
  Values integers;
  std::uint64_t bits = 0;
  Precise sum;
  long double size = 0;
  for (Index i = 0; i < end; ++i) {
    if (type.is_floating()) {
      sum += Precise(terms[i].re, terms[i].im);
      size += std::sqrt(Deviation::square(terms[i]));
    } else {
      bits += wrapped_bits(terms[i]);
    }
    if (i + 1 < first_terms) continue;
    integers.push_back(value_of_bits(bits, type));
    // Single precision may overflow where the exact sum doesn't.
    if (!type.is_double && !Deviation::is_finite(value_from(rounded_to<float>({value_from(sum)})[0])))
      continue;
    deviation.add(sums[i + 1 - first_terms], value_from(sum));
    deviation.scale += size * size;
  }
  return type.is_floating() ? deviation : check_equal(type, sums, integers);
}

Values run_in_order(const Recurrence& recurrence, Type type, Values& state, const Values& samples) {
  if (type.is_floating())
    return (type.is_double ? run_plain_loop<double> : run_plain_loop<float>)(recurrence, type, state,
                                                                             samples);
  Values products;
  for (const c128 x : samples)
    products.push_back(state[0] = value_of_bits(wrapped_bits(state[0]) * wrapped_bits(x), type));
  return products;
}

Deviation check_equal(Type type, const Values& found, const Values& expected) {
  Deviation deviation{.scale = type.is_floating() ? 0x1p-2200L : 1};
  for (std::size_t i = 0; i < found.size(); ++i) {
    deviation.add(found[i], expected[i]);
    if (type.is_floating()) deviation.scale += Deviation::square(expected[i]);
  }
  return deviation;
}

}  // namespace crunch::reference
