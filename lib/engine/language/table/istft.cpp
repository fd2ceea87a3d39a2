#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/table/spectra.hpp"
#include "engine/language/table/windows.hpp"

namespace crunch::language {
namespace {

/// Less weight than this in a sample, and it can't be recovered.
constexpr double least_weight = 1e-10;

/// Adds `segments`, `[..., segment, sample]`, each `step` later than the one before.
///
/// Cut each into parts of one step. Stretch t of the sum is then the sum over r of part r of segment t - r,
/// and those parts are a view of the segments, once there are zeros around them.
Array overlap_added(Array segments, Index step) {
  const int time = segments.rank() - 2;
  const Index count = segments.extent(time);
  const Index length = segments.extent(time + 1);
  const Index parts = ceil_div(length, step);
  segments = padded(padded(segments, time + 1, 0, parts * step - length), time, parts - 1, parts - 1);
  Array terms = sliced(sliced(segments, time, {parts - 1, count + parts - 1}), time + 1, {0, step});
  Shape next_part = segments.view.steps[time + 1];
  for (std::size_t from = 0; from < next_part.size(); ++from)
    next_part[from] = next_part[from] * step - segments.view.steps[time][from];
  terms.view.shape.insert(terms.view.shape.begin() + time + 1, parts);
  terms.view.steps.insert(terms.view.steps.begin() + time + 1, next_part);
  Shape flat(segments.shape().begin(), segments.shape().end() - 1);
  flat.back() = (count + parts - 1) * step;
  return sliced(reshaped(sum(terms, {{time + 1}}), flat), time, {0, (count - 1) * step + length});
}

bool covers_every_sample(const LazyWindow& window, Index step) {
  std::vector<double> sums(step);
  window.for_each_piece([&](Index place, std::span<const double> weights) {
    for (const double weight : weights) sums[place++ % step] += weight * weight;
  });
  return std::ranges::min(sums) > least_weight;
}

/// The window, and the same times what undoes the scaling of the bins.
std::pair<Array, Array> synthesis_windows(const Given& given, Index segment, Index step, Type type) {
  Builder& builder = given.builder;
  const std::optional<Array> listed = weights_given(builder, given["window"]);
  const Array weights =
      listed ? *listed : window_array(builder, named_window(given["window"]), segment, true, type);
  if (weights.size() != segment) throw InputError("the window must have nperseg weights");
  const Array window = converted(weights, type).arranged_as(Arrangement::bare);
  SpectralOptions scaling{.sample_rate = given["fs"].real(), .scale = stft_scale(given["scaling"])};
  const std::optional<ops::Window> known = known_window(weights);
  if (!known) {
    return {window, window * (scaling.scale == PowerScale::density
                                  ? root_of_squares(window, {{0}}, 1 / scaling.sample_rate)
                                  : sum(window, {{0}}))};
  }
  scaling.lazy_window = known->weights(segment, "a segment");
  if (!covers_every_sample(scaling.lazy_window, step)) {
    throw InputError(
        "with this window and overlap some samples have no weight, so istft can't recover them; "
        "take a larger noverlap, here and in stft");
  }
  return {window, window / scaling.amplitude_scale()};
}

}  // namespace

Object istft(const Given& given) {
  Builder& builder = given.builder;
  const Array given_bins = as_floating(given.array("Zxx"));
  const int time_axis = axis_within(given["time_axis"].integer(), given_bins.rank());
  const int frequency_axis = axis_within(given["freq_axis"].integer(), given_bins.rank());
  if (time_axis == frequency_axis) throw InputError("time_axis and freq_axis must differ");
  const Array bins = moved_axes(given_bins, {time_axis, frequency_axis}, {-2, -1});
  const bool is_one_sided = given["input_onesided"].is_true();
  const Index usual = is_one_sided ? 2 * (bins.extent(-1) - 1) : bins.extent(-1);
  const Index segment = given["nperseg"].integer_if_given().value_or(usual);
  const Index length =
      given["nfft"].integer_if_given().value_or(is_one_sided && segment == usual + 1 ? segment : usual);
  const Index step = segment - given["noverlap"].integer_if_given().value_or(segment / 2);
  const double sample_rate = given["fs"].real();
  if (segment < 1 || segment > length || step < 1 || step > segment || bins.extent(-2) < 1 ||
      !(sample_rate > 0)) {
    throw InputError("istft needs a segment, fs > 0, and 0 <= noverlap < nperseg <= nfft");
  }

  const Array frames = sliced(called(builder, is_one_sided ? "irfft" : "ifft", {bins, length}).array,
                              bins.rank() - 1, {0, segment});
  const auto [window, scaled_window] = synthesis_windows(given, segment, step, frames.type.real());
  const Array weights = overlap_added(broadcast_to(window * window, {bins.extent(-2), segment}), step);
  Array x = overlap_added(frames * scaled_window, step) /
            where(apply(Function::less, {least_weight, weights}), weights, 1);
  const Index cut = given["boundary"].is_true() ? segment / 2 : 0;
  x = sliced(x, x.rank() - 1, {cut, x.extent(-1) - 2 * cut});
  return Object::tuple({converted(real_ramp(builder, x.extent(-1)) / sample_rate, builder.made_type())
                            .in_units(time_unit_of(given)),
                        moved_axes(x, {-1}, {time_axis - (frequency_axis < time_axis ? 1 : 0)})});
}

}  // namespace crunch::language
