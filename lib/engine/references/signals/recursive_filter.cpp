#include "engine/references/signals/recursive_filter.hpp"

#include <algorithm>
#include <numeric>

namespace crunch::reference {
namespace {

/// SciPy's loop, in the precision `R`.
template <class R>
class Cascade {
 public:
  explicit Cascade(const Recurrence& filter) : state(filter.width()), order_(filter.order()) {
    for (const c128 coefficient : filter.coefficients) coefficients_.push_back(coefficient.re);
  }

  R step(R x) {
    const double* b = coefficients_.data();
    for (R* z = state.data(); z < state.data() + state.size(); z += order_, b += 2 * order_ + 2) {
      const double* const a = b + order_ + 1;
      const R y = b[0] * x + z[0];
      for (Index k = 1; k <= order_; ++k) z[k - 1] = (k < order_ ? z[k] : 0) + b[k] * x - a[k] * y;
      x = y;
    }
    return x;
  }

  /// Takes the state that `x` would leave if it went on for ever.
  void settle(R x) {
    const double* b = coefficients_.data();
    for (R* z = state.data(); z < state.data() + state.size(); z += order_, b += 2 * order_ + 2) {
      const double* const a = b + order_ + 1;
      const R y = x * std::accumulate(b, a, R{}) / std::accumulate(a, a + order_ + 1, R{});
      for (Index k = order_; k > 0; --k) z[k - 1] = (k < order_ ? z[k] : 0) + b[k] * x - a[k] * y;
      x = y;
    }
  }

  std::vector<R> state;

 private:
  Index order_;
  std::vector<double> coefficients_;
};

/// How large the values of a filter become, and how far those in double precision stray.
struct Spread {
  long double largest = 0;
  long double worst = 0;

  long double note(long double precise, double plain) {
    largest = std::max(largest, std::abs(precise));
    if (std::isfinite(plain)) worst = std::max(worst, std::abs(precise - plain));
    return precise;
  }
};

/// The real or the imaginary `part` of the sample at a `time` that counts from the start of the edge.
double extended_sample(const RecursiveSample& sample, double c128::* part, Index time) {
  const RecursiveOptions& options = sample.options;
  const auto at = [&](Index place) { return sample.samples.at(place - sample.first_sample).*part; };
  time -= options.edge;
  const Index end = std::clamp<Index>(time, 0, options.samples - 1);
  if (time == end || options.extension == Extension::constant) return at(end);
  if (options.extension == Extension::even) return at(2 * end - time);
  const double odd = 2 * at(end) - at(2 * end - time);
  return options.type.is_double ? odd : static_cast<float>(odd);
}

/// That `part` of so many `outputs`, or of the final state.
std::vector<long double> exact_part(const RecursiveSample& sample, double c128::* part, Index outputs,
                                    Spread& spread) {
  const RecursiveOptions& options = sample.options;
  const auto time_of = [&](Index step) { return options.is_backward ? options.times() - 1 - step : step; };
  const Index first = std::min(time_of(sample.first_output), time_of(sample.first_output + outputs - 1));
  const Index begin = std::max<Index>(first - sample.memory, 0);
  Cascade<long double> precise(options.filter);
  Cascade<double> plain(options.filter);
  if (begin == 0) std::ranges::transform(sample.initial, precise.state.begin(), part);
  if (begin == 0 && options.starts_steady) precise.settle(extended_sample(sample, part, time_of(0)));
  std::ranges::copy(precise.state, plain.state.begin());
  std::vector<long double> exact(outputs);
  for (Index step = begin; step < first + outputs; ++step) {
    const double x = extended_sample(sample, part, time_of(step));
    const long double y = spread.note(precise.step(x), plain.step(x));
    if (step >= first) exact[time_of(step) - sample.first_output] = y;
  }
  if (!sample.is_final_state) return exact;
  for (std::size_t k = 0; k < plain.state.size(); ++k) spread.note(precise.state[k], plain.state[k]);
  return precise.state;
}

/// An output may be far smaller than what cancels in it, as where a band-pass meets an offset. So this also
/// notes what a step as high as the largest sample would give.
void note_step_response(const RecursiveSample& sample, Spread& spread) {
  double height = 0;
  for (const c128 x : sample.samples) height = std::max({height, std::abs(x.re), std::abs(x.im)});
  Cascade<long double> precise(sample.options.filter);
  Cascade<double> plain(sample.options.filter);
  // Most of the memory is the response's tail.
  constexpr Index tail = 8;
  for (Index step = 0; step < sample.memory / tail + RecursivePlan::granule; ++step)
    spread.note(precise.step(height), plain.step(height));
}

}  // namespace

Deviation check_recursive_filter(const RecursiveSample& sample, const Values& found) {
  // The kernel begins up to a segment earlier than this, so it is not known which outputs such a sample
  // spoils.
  if (!std::ranges::all_of(sample.samples, Deviation::is_finite)) return {};
  const Type type = sample.options.type;
  const Index outputs = sample.is_final_state ? 1 : std::ssize(found);
  Spread spread;
  note_step_response(sample, spread);
  const std::vector<long double> re = exact_part(sample, &c128::re, outputs, spread);
  const std::vector<long double> im =
      type.is_complex ? exact_part(sample, &c128::im, outputs, spread) : std::vector<long double>(re.size());
  const long double scale = std::max(spread.largest, type.is_double ? 0x1p-969L : 0x1p-126L);
  Deviation deviation{
      .tolerance = (type.is_double ? 0x1p-45 : 0x1p-21) + 64 * static_cast<double>(spread.worst / scale),
      .scale = scale * scale * static_cast<long double>(found.size())};
  for (std::size_t i = 0; i < found.size(); ++i)
    deviation.add(found[i], {static_cast<double>(re[i]), static_cast<double>(im[i])});
  return deviation;
}

}  // namespace crunch::reference
