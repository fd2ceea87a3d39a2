#include <doctest/doctest.h>

#include "crunch/filter/filter.hpp"
#include "team/kokkos.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

/// Two channels of noise, each with taps of its own, and all of their convolution from `offset` on.
template <class T>
class Filtering {
 public:
  using R = Real<T>;
  static constexpr Index channels = 2;
  static constexpr Type type{sizeof(R) == 8, is_complex<T>};

  Filtering(Random& random, Index samples, Index taps, Index up, Index down)
      : samples_(samples),
        options_{.taps = taps,
                 .up = up,
                 .down = down,
                 .offset = random.between(0, taps - 1),
                 .complex_taps = is_complex<T> && random.coin(),
                 .interleaved = true},
        x_(random.values<T>(channels * samples)),
        taps_(random.values<T>(channels * taps)),
        taps_on_device_(on_device(taps_)) {
    options_.outputs = ceil_div((samples - 1) * up + taps - options_.offset, down);
  }

  [[nodiscard]] const FilterOptions& options() const { return options_; }
  void spoil(Index sample) { x_[sample] = poison<T>(1)[0]; }
  void amplify(Index first, Index end, R factor) {
    for (Index i = first; i < end; ++i) x_[i] = x_[i] * factor;
  }

  /// The outputs from `first` to `end`, from only the samples that the plan says they read.
  [[nodiscard]] std::vector<T> outputs(const FilterPlan& plan, const Machine& machine, Index first, Index end,
                                       bool interleaved = false) const {
    const auto position = [&](Index j) {
      return j / plan.block * plan.block * options_.down + options_.offset;
    };
    const Index from = std::clamp<Index>((position(first) - plan.back) / options_.up, 0, samples_);
    const Index count = std::clamp((position(end - 1) + plan.ahead) / options_.up + 1, from, samples_) - from;
    const auto strides = [&](Index length) { return interleaved ? Shape{1, channels} : Shape{length, 1}; };
    const Shape in = strides(count);
    const Shape out = strides(end - first);
    std::vector<T> part(channels * count);
    for (Index i = 0; i < channels * count; ++i)
      part[i / count * in[0] + i % count * in[1]] = x_[i / count * samples_ + from + i % count];
    const Buffer<T> x = on_device(part);
    const Buffer<T> y = on_device(poison<T>(channels * (end - first)));
    Planes<const R> taps = planes(dense<const T>(taps_on_device_.data(), {channels, options_.taps}));
    if (!options_.complex_taps) taps.im = nullptr;

    Filter<T> filter(options_, plan, machine);
    filter.reserve(default_space(), {channels, channels, count, end - first});
    filter(default_space(), {x.data(), {channels, count}, in}, taps, {y.data(), {channels, end - first}, out},
           {from, first});
    const std::vector<T> stored = on_host(y);
    std::vector<T> rows(stored.size());
    for (Index i = 0; i < std::ssize(rows); ++i)
      rows[i] = stored[i / (end - first) * out[0] + i % (end - first) * out[1]];
    return rows;
  }

  /// The result is right, and a part of it has the same bits.
  void check(Random& random, const FilterPlan& plan, const Machine& machine) const {
    INFO(type.name(), ", ", samples_, " samples, ", options_.taps, " taps, up ", options_.up, ", down ",
         options_.down, ", offset ", options_.offset, ": ", plan.describe());
    const Index count = options_.outputs;
    const std::vector<T> whole = outputs(plan, machine, 0, count);
    const double size = std::sqrt(static_cast<double>(std::min(options_.taps, samples_)));
    Index wrong = 0;
    // Of a long filter, a spread of outputs that meets every lane.
    for (Index i = 0; i < channels * count; i += options_.taps > 500 ? 37 : 1) {
      const double error = std::sqrt(norm(scalar_cast<c128>(whole[i]) - exact(i / count, i % count)));
      wrong += error < size * (type.is_double ? 2e-14 : 1e-5) ? 0 : 1;
    }
    CHECK(wrong == 0);
    check_part(random, plan, machine, whole);
  }

  /// Each output of the first channel is right beside the samples that it meets, or NaN if one of them is.
  void check_locally(Random& random, const FilterPlan& plan, const Machine& machine) const {
    INFO(type.name(), ", up ", options_.up, ", down ", options_.down, ": ", plan.describe());
    const std::vector<T> whole = outputs(plan, machine, 0, options_.outputs);
    const double unit = std::sqrt(static_cast<double>(options_.taps)) * (type.is_double ? 1e-11 : 1e-4);
    Index wrong = 0;
    for (Index j = 0; j < options_.outputs; j += options_.taps > 500 ? 37 : 1) {
      const c128 expected = exact(0, j);
      const double error = std::sqrt(norm(scalar_cast<c128>(whole[j]) - expected));
      wrong += (std::isnan(expected.re) ? std::isnan(error) : error <= unit * peak_near(j)) ? 0 : 1;
    }
    CHECK(wrong == 0);
    check_part(random, plan, machine, whole);
  }

 private:
  [[nodiscard]] double peak_near(Index j) const {
    const Index position = j * options_.down + options_.offset;
    const Index first =
        std::clamp<Index>((position - options_.taps) / options_.up, 0, samples_ - probe_samples);
    double peak = 0;
    for (Index i = first; i < std::clamp<Index>(position / options_.up + 1, probe_samples, samples_); ++i)
      peak = std::max(peak, norm(scalar_cast<c128>(x_[i])));
    return std::sqrt(peak);
  }

  void check_part(Random& random, const FilterPlan& plan, const Machine& machine,
                  const std::vector<T>& whole) const {
    const Index count = options_.outputs;
    const Index first = random.between(0, count - 1);
    const Index length = random.log_between(1, static_cast<double>(count - first));
    const std::vector<T> part = outputs(plan, machine, first, first + length, random.coin());
    for (Index channel = 0; channel < channels; ++channel)
      CHECK(same_bits(part.data() + channel * length, whole.data() + channel * count + first, length));
  }

  [[nodiscard]] c128 exact(Index channel, Index j) const {
    const Index position = j * options_.down + options_.offset;
    c128 sum{};
    for (Index k = position % options_.up; k < options_.taps && k <= position; k += options_.up) {
      const Index sample = (position - k) / options_.up;
      c128 tap = scalar_cast<c128>(taps_[channel * options_.taps + k]);
      if (!options_.complex_taps) tap.im = 0;
      if (sample < samples_) sum = sum + tap * scalar_cast<c128>(x_[channel * samples_ + sample]);
    }
    return sum;
  }

  Index samples_;
  FilterOptions options_;
  std::vector<T> x_;
  std::vector<T> taps_;
  Buffer<T> taps_on_device_;
};

const char* label_of(FilterMethod method, const Machine& machine) {
  if (method == FilterMethod::plain) return "crunch::filter::plain";
  if (method == FilterMethod::tiled)
    return machine.is_cpu ? "crunch::filter::packs" : "crunch::filter::tiled";
  if (method == FilterMethod::cpu_blocks) return "crunch::filter::in_cache";
  return method == FilterMethod::gpu_blocks ? "crunch::filter::in_registers" : "crunch::filter::pad_taps";
}

template <class T>
void check_method(Random& random, const Filtering<T>& job, FilterMethod method, const Machine& machine,
                  Index length = 0, int pieces = 1, int turns = 1) {
  const FilterPlan plan = filter_plan_by(method, job.options(), Filtering<T>::type, length, pieces, turns);
  CHECK(launches_kernel(label_of(method, machine), [&] { job.check(random, plan, machine); }));
}

TEST_CASE_TEMPLATE("every method filters any part of a recording alike", T, f32, f64, c64, c128) {
  Random random(1);
  for (const Machine& machine : machines()) {
    for (int draw = 0; draw < 6; ++draw) {
      const Index samples = random.log_between(1, 5000);
      const Index taps = random.log_between(1, 200);
      const Index down = draw % 2 == 0 ? 1 : random.between(2, 9);
      const Filtering<T> kept(random, samples, taps, 1, down);
      check_method(random, kept, FilterMethod::tiled, machine);
      check_method(random, kept, machine.is_cpu ? FilterMethod::cpu_blocks : FilterMethod::gpu_blocks,
                   machine, 256);
      const Filtering<T> spread(random, samples, taps, random.between(1, 4), down);
      check_method(random, spread, FilterMethod::plain, machine);
      check_method(random, spread, FilterMethod::in_memory, machine, 320);
      check_method(random, spread, FilterMethod::tiled, machine);
    }
  }
}

TEST_CASE_TEMPLATE("long filters run in registers, whole or in pieces", T, f32, f64, c64, c128) {
  Random random(2);
  const Machine machine = machines().back();
  const Index longest = sizeof(Real<T>) == 4 ? 8192 : 4096;
  for (const Index length : on_gpu ? Shape{1024, longest / 4, 4096, longest} : Shape{longest}) {
    const Filtering<T> job(random, 3 * length, length / 3, 1, random.between(1, 2));
    check_method(random, job, FilterMethod::gpu_blocks, machine, length);
  }
  check_method(random, Filtering<T>(random, longest, longest + 77, 1, 1), FilterMethod::gpu_blocks, machine,
               longest, 3);
  for (const int pieces : {2, 3}) {
    const Filtering<T> job(random, 4 * longest, pieces * longest / 2 - 5, 1, pieces - 1);
    check_method(random, job, FilterMethod::gpu_blocks, machine, longest, pieces, 3);
  }
}

TEST_CASE_TEMPLATE("the planned method is right at any size" * doctest::test_suite("sweep"), T, f32, c64) {
  Random random(3);
  for (int draw = 0; draw < 40; ++draw) {
    const Filtering<T> job(random, random.log_between(1, 30000), random.log_between(1, 20000),
                           draw % 4 == 0 ? random.log_between(2, 20) : 1,
                           draw % 2 == 0 ? random.log_between(1, 300) : 1);
    job.check(random, plan_filter(job.options(), Filtering<T>::type, !on_gpu), this_machine());
  }
}

TEST_CASE("in direct sums a NaN reaches only the outputs whose taps meet it") {
  Random random(4);
  for (const Machine& machine : machines()) {
    for (const Index down : {1, 3}) {
      Filtering<f32> job(random, 3000, 13, 1, down);
      job.spoil(1600);
      const FilterOptions& options = job.options();
      const std::vector<f32> y =
          job.outputs(plan_filter(options, {}, machine.is_cpu), machine, 0, options.outputs);
      Index wrong = 0;
      for (Index j = 0; j < options.outputs; ++j) {
        const Index tap = j * down + options.offset - 1600;
        wrong += std::isnan(y[j]) == (tap >= 0 && tap < 13) ? 0 : 1;
      }
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE_TEMPLATE(
    "in overlap-save a NaN, a spike, a burst and a silence stay with the outputs that meet them", T, f32, f64,
    c64, c128) {
  Random random(5);
  const auto check = [&](const Machine& machine, FilterMethod method, Index taps, Index up, Index down,
                         Index length, int pieces = 1, int turns = 1) {
    const Index samples = taps > 500 ? 8 * taps : 4000;
    const Index eighth = samples / 8;
    Filtering<T> job(random, samples, taps, up, down);
    job.amplify(eighth, eighth + 1, 1e12F);
    job.amplify(3 * eighth, 3 * eighth + taps / up + 9, 0);
    job.amplify(5 * eighth, 5 * eighth + taps / 2, 1e9F);
    job.spoil(7 * eighth);
    job.check_locally(
        random, filter_plan_by(method, job.options(), Filtering<T>::type, length, pieces, turns), machine);
  };
  for (const Machine& machine : machines()) {
    for (const Index down : {1, 3}) {
      check(machine, machine.is_cpu ? FilterMethod::cpu_blocks : FilterMethod::gpu_blocks, 65, 1, down, 256);
      check(machine, FilterMethod::in_memory, 120, 3 - down / 2 * 2, down, 512);
      check(machine, FilterMethod::in_memory, 120, 2, down, 8192);
    }
  }
  const Index longest = sizeof(Real<T>) == 4 ? 8192 : 4096;
  for (const int turns : {1, 2})
    check(machines().back(), FilterMethod::gpu_blocks, longest / 2 + 9, 1, 8, longest, 2, turns);
}

TEST_CASE("a GPU filters in one kernel up to 8192 taps") {
  for (const Type type : all_types) {
    const auto method = [&](Index taps, Index down) {
      return plan_filter({.outputs = 1 << 24, .taps = taps, .down = down}, type, false).method;
    };
    CHECK(method(16, 1) == FilterMethod::tiled);
    CHECK(method(129, 8) == FilterMethod::tiled);
    for (const Index taps : {256, 1000, 4097, 8192}) CHECK(method(taps, 1) == FilterMethod::gpu_blocks);
    CHECK(method(1 << 20, 1) == FilterMethod::in_memory);
  }
}

}  // namespace
}  // namespace crunch::test
