#include <doctest/doctest.h>

#include <numeric>

#include "crunch/core/host_threads.hpp"
#include "crunch/spectral/csd.hpp"
#include "crunch/spectral/psd.hpp"
#include "crunch/spectral/spectrogram.hpp"
#include "crunch/spectral/stft.hpp"
#include "crunch/team/threads.hpp"
#include "fft/exact.hpp"
#include "team/kokkos.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

/// Channels of noise about an offset, stored one after the other and interleaved, with their exact spectra.
template <class T>
class Recording {
 public:
  using R = Real<T>;

  Recording(Random& random, Index channels, Index segment, Index length, Index overlap, Index segments,
            Detrend detrend = Detrend::constant)
      : channels_(channels),
        options_{
            .samples = segments * (segment - overlap) + overlap,
            .window = random.values<double>(segment),
            .overlap = overlap,
            .length = length,
            .sample_rate = 50,
            .detrend = random.between(0, 3) == 0 && detrend == Detrend::constant ? Detrend::none : detrend,
            .interleaved = random.between(0, 3) > 0},
        bins_(options_.bins(is_complex<T>)),
        values_(random.values<T>(channels * options_.samples)) {
    std::vector<T> interleaved(values_.size());
    for (Index i = 0; i < std::ssize(values_); ++i) {
      values_[i] = values_[i] + scalar_cast<T>(c128{options_.detrend == Detrend::none ? 0.1 : 300, 0});
      interleaved[i % options_.samples * channels + i / options_.samples] = values_[i];
    }
    stored_ = {on_device(values_), on_device(interleaved)};
    for (Index i = 0; i < channels * segments; ++i)
      spectra_.push_back(exact_spectrum(i / segments, i % segments));
  }

  /// Each spectrum is right, and has the same bits in both layouts and however the segments arrive.
  void check(const Machine& machine) const {
    INFO(channels_, " channels, segment ", options_.segment(), ", length ", options_.length, ", overlap ",
         options_.overlap);
    const Index segments = options_.segments();
    Psd<T> psd(options_, machine);
    const auto power = summed<R>(psd, false, segments, channels_, {channels_, bins_});
    compare(power, [&](Index i) { return mean_product(i / bins_, i / bins_, i % bins_); });
    CHECK(
        same_bits(power, summed<R>(psd, true, psd_block_segments(options_), channels_, {channels_, bins_})));

    Csd<T> csd(options_, channels_, machine);
    const Shape shape{bins_, channels_, channels_};
    const auto cross = summed<Complex<R>>(csd, true, segments, 1, shape);
    compare(cross, [&](Index i) {
      return mean_product(i / channels_ % channels_, i % channels_, i / channels_ / channels_);
    });
    CHECK(
        same_bits(cross, summed<Complex<R>>(csd, false, csd_block_segments(options_, channels_), 1, shape)));

    Spectrogram<T> spectrogram(options_, machine);
    const Buffer<R> out = on_device(poison<R>(channels_ * segments * bins_));
    spectrogram.reserve(default_space(), channels_ * segments);
    spectrogram(default_space(), samples(true, 0, segments), dense(out.data(), {channels_, segments, bins_}));
    compare(on_host(out), [&](Index i) { return std::norm(spectra_[i / bins_][i % bins_]); });

    Stft<T> stft(options_, machine);
    const Buffer<Complex<R>> bins = on_device(poison<Complex<R>>(channels_ * segments * bins_));
    stft.reserve(default_space(), channels_ * segments);
    stft(default_space(), samples(false, 0, segments), dense(bins.data(), {channels_, segments, bins_}));
    compare(on_host(bins),
            [&](Index i) { return spectra_[i / bins_][i % bins_] / std::sqrt(sides(i % bins_)); });
  }

 private:
  [[nodiscard]] long double sides(Index k) const {
    return is_complex<T> || k == 0 || 2 * k == options_.length ? 1 : 2;
  }

  /// The best line through the first `segment` values, less their mean.
  void remove_slope(Exact& line) const {
    const auto time = [&](Index i) { return static_cast<long double>(2 * i + 1 - options_.segment()); };
    Exact::value_type moment;
    long double squares = 0;
    for (Index i = 0; i < options_.segment(); ++i) {
      moment += line[i] * time(i);
      squares += time(i) * time(i);
    }
    for (Index i = 0; i < options_.segment(); ++i) line[i] -= moment / squares * time(i);
  }

  [[nodiscard]] Exact exact_spectrum(Index channel, Index segment) const {
    Exact line(options_.length);
    for (Index i = 0; i < options_.segment(); ++i) {
      const c128 value =
          scalar_cast<c128>(values_[channel * options_.samples + segment * options_.step() + i]);
      line[i] = {value.re, value.im};
    }
    if (options_.detrend == Detrend::linear) remove_slope(line);
    const auto mean = std::reduce(line.begin(), line.end()) / static_cast<long double>(options_.segment());
    long double squares = 0;
    for (Index i = 0; i < options_.segment(); ++i) {
      const long double weight = options_.window[i];
      line[i] = weight * (options_.detrend == Detrend::none ? line[i] : line[i] - mean);
      squares += weight * weight;
    }
    line = exact_fft(line);
    for (Index k = 0; k < bins_; ++k) line[k] *= std::sqrt(sides(k) / (options_.sample_rate * squares));
    return line;
  }

  [[nodiscard]] Exact::value_type mean_product(Index i, Index j, Index k) const {
    const Index segments = options_.segments();
    Exact::value_type sum;
    for (Index s = 0; s < segments; ++s)
      sum += std::conj(spectra_[i * segments + s][k]) * spectra_[j * segments + s][k];
    return sum / static_cast<long double>(segments);
  }

  [[nodiscard]] Strided<const T> samples(bool interleaved, Index first, Index segments) const {
    const Shape strides = interleaved ? Shape{1, channels_} : Shape{options_.samples, 1};
    return {stored_[interleaved ? 1 : 0].data() + first * options_.step() * strides[1],
            {channels_, segments * options_.step() + options_.overlap},
            strides};
  }

  template <class Result, class Plan>
  std::vector<Result> summed(Plan& plan, bool interleaved, Index per_step, Index items,
                             const Shape& shape) const {
    const Buffer<Result> out = on_device(poison<Result>(element_count(shape)));
    plan.reserve(default_space(), items, per_step);
    for (Index first = 0; first < options_.segments(); first += per_step) {
      plan(default_space(), samples(interleaved, first, std::min(per_step, options_.segments() - first)),
           first, dense(out.data(), shape));
    }
    return on_host(out);
  }

  template <class Result, class Expected>
  static void compare(const std::vector<Result>& results, const Expected& expected) {
    Exact actual;
    Exact exact;
    for (const Result& result : results) {
      const c128 value = scalar_cast<c128>(result);
      actual.emplace_back(value.re, value.im);
      exact.emplace_back(expected(std::ssize(exact)));
    }
    CHECK(relative_error(actual, exact) <= (sizeof(R) == 4 ? 2e-6 : 1e-14));
  }

  Index channels_;
  SpectralOptions options_;
  Index bins_;
  std::vector<T> values_;
  std::array<Buffer<T>, 2> stored_;
  std::vector<Exact> spectra_;
};

template <class T>
void check_spectra(Random& random, Index channels, Index segment, Index length, Index overlap,
                   Index segments) {
  const Recording<T> recording(random, channels, segment, length, overlap, segments);
  for (const Machine& machine : machines()) recording.check(machine);
}

}  // namespace

TEST_CASE_TEMPLATE("spectra are right in registers, in scratch, by chirp and through memory", T, f32, c128) {
  Random random(1);
  const Index pairs = is_complex<T> ? 1 : 2;
  const auto check_path = [&](const std::string& kernel, Index channels, Index segment, Index length,
                              Index overlap, Index segments) {
    const Recording<T> recording(random, channels, segment, length, overlap, segments);
    for (const Machine& machine : machines()) {
      const std::string label = "crunch::spectral::" + (machine.is_cpu ? "taper" : kernel);
      CHECK_MESSAGE(launches_kernel(label, [&] { recording.check(machine); }), label, " for ", length);
    }
  };
  // A profiler is not told what several threads launch side by side.
  HostThreads pool(1);
  const UseThreads use(pool);
  check_path("in_registers", 3, 128 * pairs, 128 * pairs, 64, 35);
  check_path("in_registers", 2, 1024 * pairs, 1024 * pairs, 1, 2);
  check_path("in_scratch", 3, 45, 60, 20, 35);
  check_path("in_scratch", 2, 45, 45, 0, 3);
  check_path("by_chirp", 2, 100, 131, 50, 35);
  check_path("by_chirp", 3, 1201, 1201, 600, 3);
  check_path("in_scratch", 3, 1500, 1500, 700, 3);
  check_path("taper", 2, 4099, 4099, 9, 2);
}

TEST_CASE_TEMPLATE("the best line is taken from each segment", T, f32, c128) {
  Random random(8);
  for (const Index segment : {5, 256, 1001}) {
    const Recording<T> recording(random, 2, segment, segment, segment / 2, 3, Detrend::linear);
    for (const Machine& machine : machines()) recording.check(machine);
  }
}

TEST_CASE_TEMPLATE("segments with no trend to remove are transformed where they lie", T, f32, c128) {
  Random random(9);
  for (const auto& [segment, length] : {std::pair{64, 64}, {45, 61}, {255, 256}, {4096, 4096}}) {
    const Recording<T> recording(random, 3, segment, length, random.between(0, segment - 1), 5,
                                 Detrend::none);
    const SpectralOptions options{
        .window = std::vector<double>(segment, 1), .length = length, .detrend = Detrend::none};
    for (const Machine& machine : machines()) {
      recording.check(machine);
      if (length < 4096) CHECK(Stft<T>(options, machine).bytes(1000) == Stft<T>(options, machine).bytes(1));
    }
  }
}

TEST_CASE("the spectra of one long recording have the same bits on any number of threads" *
          doctest::skip(on_gpu)) {
  constexpr Index samples = 400'000;
  const Buffer<f32> stored = on_device(Random(6).values<f32>(2 * samples));
  for (const Index segment : {256, 20000}) {
    const SpectralOptions options{.samples = samples,
                                  .overlap = segment / 2,
                                  .length = segment,
                                  .interleaved = true,
                                  .lazy_window = lazy_window_of(Random(7).values<double>(segment))};
    const Strided<const f32> x = dense<const f32>(stored.data(), {samples, 2}).transposed();
    const Index bins = options.bins(false);
    const auto on_threads = [&](int threads) {
      HostThreads pool(threads);
      const UseThreads use(pool);
      const Buffer<f32> out = on_device(poison<f32>(10 * bins));
      Psd<f32> psd(options);
      psd.reserve(default_space(), 2, options.segments());
      psd(default_space(), x, 0, dense(out.data(), {2, bins}));
      Csd<f32> csd(options, 2);
      csd.reserve(default_space(), 1, options.segments());
      csd(default_space(), x, 0, dense(reinterpret_cast<c64*>(out.data() + 2 * bins), {bins, 2, 2}));
      return on_host(out);
    };
    CHECK(on_threads(1) == on_threads(5));
  }
}

TEST_CASE_TEMPLATE("spectra are right for every length of a chirp" * doctest::test_suite("sweep"), T, f32,
                   f64, c64, c128) {
  Random random(4);
  for (const Index length : {127, 251, 262, 1021, 1279, 1531, 2039, 2557, 3062, 4093, 4095}) {
    check_spectra<T>(random, 3, length - random.between(0, 1), length, length / 2, length < 300 ? 35 : 3);
  }
}

TEST_CASE("interleaved channels are sorted into rows, however many there are") {
  Random random(5);
  const SpectralOptions options{.window = std::vector<double>(100), .overlap = 30, .interleaved = true};
  for (const Index channels : {2, 3, 8, 21, 32, 70}) {
    const Index samples = options.samples_in(80);
    const std::vector<f32> values = random.values<f32>(2 * samples * channels);
    const Buffer<f32> stored = on_device(values);
    const Strided<const f32> x = dense<const f32>(stored.data(), {2, samples, channels}).transposed();
    const Index length = options.samples_in(77);
    std::vector<f32> expected;
    for (Index row = 0; row < 2 * channels; ++row) {
      for (Index i = 2 * options.step(); i < 2 * options.step() + length; ++i)
        expected.push_back(values[(row / channels * samples + i) * channels + row % channels]);
    }

    for (const Machine& machine : machines()) {
      ChannelRows<f32> rows(options, true, machine);
      rows.reserve(default_space(), 2 * channels, 77);
      const Strided<const f32> sorted = rows(default_space(), x, 2, 77);
      REQUIRE(sorted.strides == dense_strides({2, channels, length}));
      CHECK(same_bits(download(default_space(), sorted.data, std::ssize(expected)), expected));
    }
  }
}

TEST_CASE_TEMPLATE("spectra are right for every power of two" * doctest::test_suite("sweep"), T, f32, f64,
                   c64, c128) {
  Random random(2);
  for (Index segment = 4; segment <= 16384; segment *= 2) {
    check_spectra<T>(random, 3, segment, segment, segment / 2, segment <= 256 ? 300 : 3);
  }
}

TEST_CASE_TEMPLATE("spectra are right for random segments" * doctest::test_suite("sweep"), T, f32, f64, c64,
                   c128) {
  Random random(3);
  for (int draw = 0; draw < 9; ++draw) {
    const Index segment = random.log_between(3, 3000);
    const Index length = segment + (random.coin() ? 0 : random.between(1, segment));
    const Index overlap = random.between(0, segment - 1);
    const Index segments = random.log_between(1, 30000 / static_cast<double>(length));
    check_spectra<T>(random, random.between(1, 5), segment, length, overlap, segments);
  }
}

}  // namespace crunch::test
