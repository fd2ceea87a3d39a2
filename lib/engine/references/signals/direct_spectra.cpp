#include "engine/references/signals/direct_spectra.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "engine/references/algebra/matrices.hpp"
#include "engine/references/signals/fourier_sums.hpp"

namespace crunch::reference {
namespace {

/// So many channels are checked at each end.
constexpr Index outer_channels = 2;

/// Successive segments of one channel, detrended and windowed.
struct Tapered {
  Values values;
  long double energy = 0;
  /// The squared means and rises that were taken away.
  long double offsets = 0;
};

c128 mean_of(std::span<const c128> segment) {
  // Counting from the first sample keeps an offset out of the sum.
  c128 sum{};
  for (const c128 value : segment) sum = sum + (value - segment[0]);
  return segment[0] + sum * (1 / static_cast<double>(segment.size()));
}

/// Of the best line, in the time from the first sample to the middle.
c128 rise_of(std::span<const c128> segment, c128 mean) {
  const double middle = static_cast<double>(segment.size() - 1) / 2;
  c128 moment{};
  double squares = 0;
  for (std::size_t j = 0; j < segment.size(); ++j) {
    const double time = static_cast<double>(j) / middle - 1;
    moment = moment + (segment[j] - mean) * time;
    squares += time * time;
  }
  return moment * (1 / squares);
}

Tapered taper(std::span<const c128> samples, const SpectralOptions& options) {
  const Index segments = options.segments_in(std::ssize(samples));
  Tapered tapered{Values(segments * options.segment())};
  auto value = tapered.values.begin();
  for (Index s = 0; s < segments; ++s) {
    const auto segment = samples.subspan(s * options.step(), options.segment());
    const c128 mean = options.detrend == Detrend::none ? c128{} : mean_of(segment);
    const c128 rise =
        options.detrend == Detrend::linear && segment.size() > 1 ? rise_of(segment, mean) : c128{};
    const double middle = static_cast<double>(std::max<Index>(options.segment() - 1, 1)) / 2;
    double energy = 0;
    for (Index j = 0; j < options.segment(); ++j) {
      *value = (segment[j] - mean - rise * (static_cast<double>(j) / middle - 1)) * options.window[j];
      energy += norm(*value++);
    }
    tapered.energy += energy;
    tapered.offsets += Deviation::square(mean) + Deviation::square(rise);
  }
  return tapered;
}

/// The sums over segments, for some bins of a few channels, before they are scaled.
class CrossSums {
 public:
  CrossSums(const SpectralOptions& options, const std::vector<Shape>& bins, Index channels)
      : options_(options),
        bins_(bins),
        roots_(options.length, false),
        channels_(channels),
        sums_(bins.size() * channels * channels),
        energies_(channels),
        offsets_(channels) {}

  /// Takes the same segments of each channel.
  void add(const std::vector<Tapered>& channels) {
    for (Index i = 0; i < channels_; ++i) {
      energies_[i] += channels[i].energy;
      offsets_[i] += channels[i].offsets;
    }
    auto sum = sums_.begin();
    for (const Shape& bin : bins_) {
      const Values phases = phases_of(bin[0]);
      std::vector<Values> spectra(channels_);
      for (Index i = 0; i < channels_; ++i) spectra[i] = contract(channels[i].values, phases);
      for (const Values& first : spectra) {
        for (const Values& second : spectra) {
          Values conjugate(first.size());
          std::ranges::transform(first, conjugate.begin(), [](c128 value) { return conj(value); });
          *sum = *sum + contract(second, conjugate)[0];
          ++sum;
        }
      }
    }
  }

  [[nodiscard]] c128 at(Index bin, Index i, Index j) const {
    return sums_[(bin * channels_ + i) * channels_ + j];
  }

  /// The amplitude of a channel at this bin or, if that is more, at a typical one.
  [[nodiscard]] long double amplitude(Index bin, Index i) const {
    return std::sqrt(std::max<long double>(at(bin, i, i).re, energies_[i]));
  }

  /// The norm of the means that were taken away.
  [[nodiscard]] long double offset(Index i) const { return std::sqrt(offsets_[i]); }

 private:
  [[nodiscard]] Values phases_of(Index frequency) const {
    Values phases(options_.segment());
    for (Index j = 0; j < options_.segment(); ++j) phases[j] = roots_(j * frequency % options_.length);
    return phases;
  }

  const SpectralOptions& options_;
  const std::vector<Shape>& bins_;
  Roots roots_;
  Index channels_;
  Values sums_;
  std::vector<long double> energies_;
  std::vector<long double> offsets_;
};

/// Reads each sample once, and keeps the overlap from one block of segments to the next.
void add_segments(const ItemArray& recording, const SpectralOptions& options, CrossSums& sums) {
  const Index channels = recording.shape[0];
  const Index block = ceil_div(Index{1} << 16, options.segment());
  std::vector<Values> samples(channels);
  for (Index read = 0, done = 0; done < options.segments_in(recording.shape[1]); done += block) {
    const Index count =
        std::min((done + block) * options.step() + options.overlap, recording.shape[1]) - read;
    const Values fresh = recording.values({{0, read}, {channels, count}});
    read += count;
    std::vector<Tapered> tapered(channels);
    for (Index i = 0; i < channels; ++i) {
      samples[i].insert(samples[i].end(), fresh.begin() + i * count, fresh.begin() + (i + 1) * count);
      tapered[i] = taper(samples[i], options);
      samples[i].erase(samples[i].begin(), samples[i].end() - options.overlap);
    }
    sums.add(tapered);
  }
}

double factor_of(const SpectralOptions& options, Index segments) {
  long double sum = 0;
  long double squares = 0;
  for (const long double weight : options.window) {
    sum += weight;
    squares += weight * weight;
  }
  const long double gain = options.scale == PowerScale::density ? squares * options.sample_rate : sum * sum;
  return static_cast<double>(1 / (gain * segments));
}

}  // namespace

Deviation check_spectra(const ItemArray& recording, const SpectraSum& sum) {
  const SpectralOptions& options = sum.options;
  const ItemArray outer = transposed(outer_columns(transposed(recording), outer_channels));
  const Index channels = outer.shape[0];
  const Index segments = options.segments_in(outer.shape[1]);
  const auto bins = sampled_bins({options.bins(!sum.is_one_sided)}, channels * segments * options.segment());
  CrossSums sums(options, bins, channels);
  add_segments(outer, options, sums);

  const double factor = factor_of(options, segments);
  const double gain = std::transform_reduce(options.window.begin(), options.window.end(), 0.0, std::plus{},
                                            [](double weight) { return std::abs(weight); });
  const auto channel = [&](Index i) { return i < outer_channels ? i : i + recording.shape[0] - channels; };
  Deviation deviation{.tolerance = sum.is_double ? 1e-12 : 1e-4};
  for (Index b = 0; b < std::ssize(bins); ++b) {
    const Index k = bins[b][0];
    const double scale = factor * (sum.is_one_sided && k > 0 && 2 * k < options.length ? 2 : 1);
    // An amplitude may be off by the tolerance times `size`, and a product by that times the other one. The
    // rounding of a mean stays in the segment, but is far less than the tolerance.
    const auto size = [&](Index i) { return sums.amplitude(b, i) + sums.offset(i) * gain / 16; };
    for (Index place = 0; place < channels * channels; ++place) {
      const Index i = place / channels;
      const Index j = place % channels;
      deviation.add(sum.entry(k, channel(i), channel(j)), sums.at(b, i, j) * scale);
      const long double typical = scale * size(i) * (sums.amplitude(b, j) + deviation.tolerance * size(j));
      if (std::isfinite(typical)) deviation.scale += typical * typical;
    }
  }
  return deviation;
}

Deviation check_bins(const Values& segment, const Values& bins, const SpectralOptions& options,
                     bool is_double) {
  const Tapered tapered = taper(segment, options);
  const Roots roots(options.length, false);
  const double factor = factor_of(options, 1);
  const long double typical =
      tapered.energy + tapered.offsets * static_cast<long double>(segment.size()) / 16;
  Deviation deviation{.tolerance = is_double ? 1e-12 : 1e-4};
  for (const Shape& bin : sampled_bins({std::ssize(bins)}, options.segment())) {
    Values phases(segment.size());
    for (Index j = 0; j < options.segment(); ++j) phases[j] = roots(j * bin[0] % options.length);
    const c128 exact = contract(tapered.values, phases)[0] * std::sqrt(factor);
    deviation.add(bins[bin[0]], exact);
    deviation.scale += std::max(Deviation::square(exact), typical * factor);
  }
  return deviation;
}

}  // namespace crunch::reference
