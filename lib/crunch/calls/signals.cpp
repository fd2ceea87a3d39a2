#include "crunch/calls/signals.hpp"

#include <numbers>

#include "crunch/calls/detail/broadcast.hpp"
#include "crunch/filter/filter.hpp"
#include "crunch/spectral/csd.hpp"
#include "crunch/spectral/psd.hpp"
#include "crunch/spectral/spectrogram.hpp"

namespace crunch::detail {
namespace {

std::vector<double> hann_window(Index length) {
  std::vector<double> weights(length, 1);
  for (Index i = 0; length > 1 && i < length; ++i)
    weights[i] =
        0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length));
  return weights;
}

template <class T>
SpectralOptions spectral_options(const char* call, const Strided<const T>& x,
                                 const WelchArguments& arguments) {
  const Index segment = arguments.segment;
  if (segment < 1 || segment > length_of(x)) {
    refuse_call(call, "x has the shape " + to_string(x.shape) + ", which holds no segment of " +
                          std::to_string(segment));
  }
  SpectralOptions options{.samples = length_of(x),
                          .window = arguments.window.empty() ? hann_window(segment) : arguments.window,
                          .overlap = arguments.overlap.value_or(segment / 2),
                          .length = arguments.length.value_or(segment),
                          .sample_rate = arguments.sample_rate,
                          .detrend = arguments.detrend,
                          .scale = arguments.scale,
                          .interleaved = !x.strides.empty() && x.strides.back() != 1};
  if (options.segment() != segment) refuse_shape(call, "the window", {options.segment()}, {segment});
  if (options.overlap < 0 || options.overlap >= segment || options.length < segment ||
      !(options.sample_rate > 0))
    refuse_call(call, "it needs 0 <= overlap < segment <= length, and a positive sample rate");
  return options;
}

}  // namespace

template <class T>
void SignalCalls<T>::psd(const ExecutionSpace& space, In x, Powers out, const WelchArguments& arguments) {
  const CallBatch batch(out.shape, 1);
  const SpectralOptions options = spectral_options("crunch::psd", x, arguments);
  Psd<T> plan(options);
  plan.reserve(space, batch.items(), options.segments());
  plan(space, batch.broadcast(x, 1), 0, out);
  wait_for(space);
}

template <class T>
void SignalCalls<T>::csd(const ExecutionSpace& space, In x, Bins out, const WelchArguments& arguments) {
  const CallBatch batch(out.shape, 3);
  const SpectralOptions options = spectral_options("crunch::csd", x, arguments);
  Csd<T> plan(options, rows_of(x));
  plan.reserve(space, batch.items(), options.segments());
  plan(space, batch.broadcast(x, 2), 0, out);
  wait_for(space);
}

template <class T>
void SignalCalls<T>::spectrogram(const ExecutionSpace& space, In x, Powers out,
                                 const WelchArguments& arguments) {
  const CallBatch batch(out.shape, 2);
  const SpectralOptions options = spectral_options("crunch::spectrogram", x, arguments);
  OperandCheck("crunch::spectrogram", out.shape, 2)("out", out,
                                                    {options.segments(), options.bins(is_complex<T>)});
  Spectrogram<T> plan(options);
  plan.reserve(space, batch.items() * options.segments());
  plan(space, batch.broadcast(x, 1), out);
  wait_for(space);
}

template <class T>
void SignalCalls<T>::filter(const ExecutionSpace& space, const char* call, In x,
                            const Planes<const Real<T>>& taps, const Strided<T>& y,
                            const ResampleArguments& rate, Index offset) {
  const Index count = element_count(taps.shape);
  if (taps.shape.size() != 1 || count < 1 || count > max_filter_taps)
    refuse_shape(call, "taps", taps.shape, {std::clamp<Index>(count, 1, max_filter_taps)});
  if (std::min(rate.up, rate.down) < 1 || std::max(rate.up, rate.down) > max_filter_factor)
    refuse_call(call, "up and down must be from 1 to " + std::to_string(max_filter_factor));
  const CallBatch batch(y.shape, 1);
  const Strided<const T> samples = batch.broadcast(x, 1);
  const Index outputs = ceil_div(length_of(x) * rate.up, rate.down);
  const OperandCheck check(call, y.shape, 1);
  check("x", samples, {length_of(x)});
  check("y", y, {outputs});

  Planes<const Real<T>> rows = taps;
  rows.shape.insert(rows.shape.begin(), batch.shape().begin(), batch.shape().end());
  rows.strides.insert(rows.strides.begin(), batch.shape().size(), 0);
  Filter<T> plan({.outputs = outputs,
                  .taps = count,
                  .up = rate.up,
                  .down = rate.down,
                  .offset = offset,
                  .complex_taps = taps.im != nullptr,
                  .interleaved = x.strides.back() != 1 || y.strides.back() != 1});
  plan.reserve(space, {.recordings = batch.items(), .samples = length_of(x), .outputs = outputs});
  plan(space, samples, rows, y);
  wait_for(space);
}

template struct SignalCalls<f32>;
template struct SignalCalls<f64>;
template struct SignalCalls<c64>;
template struct SignalCalls<c128>;

}  // namespace crunch::detail
