#include "crunch/filter/circular.hpp"

#include <doctest/doctest.h>

#include <numbers>

#include "fft/transformed.hpp"

namespace crunch::test {
namespace {

/// Lines of the shape (2, `lines`, `samples`). `h` has one line for each of the first `h_rank` batch axes.
template <class In>
struct CircularJob {
  using R = Real<In>;

  CircularOptions options;
  Index lines;
  Index samples;
  int h_rank;
  std::vector<In> x{};
  std::vector<Complex<R>> h{};

  [[nodiscard]] Shape shape(Index last) const { return {2, lines, last}; }

  [[nodiscard]] Shape h_strides() const {
    const Index bins = options.bins();
    return std::array{Shape{0, 0, 1}, Shape{bins, 0, 1}, Shape{lines * bins, bins, 1}}[h_rank];
  }

  template <class Out>
  [[nodiscard]] std::vector<Out> filtered(const Machine& machine) const {
    const auto from = on_device(x);
    const auto response = on_device(h);
    const auto out = on_device(poison<Out>(2 * lines * options.length));
    CircularFilter<R> filter(samples, options, machine);
    filter.reserve(default_space(), 2 * lines);
    filter(default_space(), planes(dense(from.data(), shape(samples))).as_const(),
           {response.data(), shape(options.bins()), h_strides()},
           planes(dense(out.data(), shape(options.length))));
    return on_host(out);
  }

  template <class Out>
  [[nodiscard]] std::vector<Out> step_by_step(const Machine& machine) const {
    using enum Transform;
    const Index bins = options.bins();
    std::vector<Complex<R>> spectra = transformed<Complex<R>>(
        x, shape(samples), {options.is_real ? rfft : fft, {2}, {options.length}, options.forward_norm},
        machine);
    const Shape strides = h_strides();
    for (Index i = 0; i < std::ssize(spectra); ++i) {
      Complex<R> a = options.conjugates_spectrum ? conj(spectra[i]) : spectra[i];
      Complex<R> b = h[i / bins / lines * strides[0] + i / bins % lines * strides[1] + i % bins];
      if (options.conjugates_response) b = conj(b);
      if (options.response_first) std::swap(a, b);
      // The host of a GPU may be built without fused multiply-adds.
      spectra[i] = on_gpu
                       ? Complex<R>{std::fma(a.re, b.re, -(a.im * b.im)), std::fma(a.re, b.im, a.im * b.re)}
                       : a * b;
    }
    return transformed<Out>(spectra, shape(bins),
                            {options.is_real ? irfft : ifft, {2}, {options.length}, options.inverse_norm},
                            machine);
  }
};

template <class In, class Out>
bool has_bits_of_three_steps(Random& random, Index length, bool is_padded, const Machine& machine) {
  const auto norm = [&] { return static_cast<Norm>(random.between(0, 2)); };
  CircularJob<In> job{{length, !is_complex<Out>, norm(), norm(), random.coin(), random.coin(), random.coin()},
                      random.between(1, std::clamp<Index>(2000 / length, 1, 70)),
                      is_padded ? random.between(1, length + length / 4) : length,
                      static_cast<int>(random.between(0, 2))};
  job.x = random.values<In>(2 * job.lines * job.samples);
  job.h = random.values<Complex<Real<In>>>(2 * job.lines * job.options.bins());
  return same_bits(job.template filtered<Out>(machine), job.template step_by_step<Out>(machine));
}

std::vector<Machine> circular_machines() {
  std::vector<Machine> all = large_machines();
  if (!on_gpu) all.push_back(this_machine());
  return all;
}

}  // namespace

TEST_CASE_TEMPLATE("a circular filter has the bits of a transform, a product and a transform", R, float,
                   double) {
  Random random(5);
  Shape lengths{1, 2, 3, 8, 15, 16, 32, 45, 61, 64, 128, 256, 320, 360, 1001, 4096, 6000};
  if (on_gpu) lengths.insert(lengths.end(), {512, 640, 1024, 2048, 3000, 8192, 16384});
  for (const Machine& machine : circular_machines()) {
    for (const Index n : lengths) {
      for (const bool is_padded : {false, true}) {
        INFO("length ", n, ", padded ", is_padded);
        CHECK(has_bits_of_three_steps<Complex<R>, Complex<R>>(random, n, is_padded, machine));
        CHECK(has_bits_of_three_steps<R, R>(random, 2 * n, is_padded, machine));
        if (n > 400) continue;
        CHECK(has_bits_of_three_steps<R, Complex<R>>(random, n, is_padded, machine));
        CHECK(has_bits_of_three_steps<R, R>(random, n, is_padded, machine));
      }
    }
  }
}

TEST_CASE("the response of a delay rolls each line") {
  Random random(6);
  for (const Machine& machine : circular_machines()) {
    for (const Index n : {30, 128, 134}) {
      CircularJob<double> job{{.length = n, .is_real = true}, 3, n, 0, random.values<double>(6 * n)};
      for (Index k = 0; k <= n / 2; ++k) {
        const double angle = -2 * std::numbers::pi * static_cast<double>(5 * k) / static_cast<double>(n);
        job.h.push_back({std::cos(angle), std::sin(angle)});
      }
      const std::vector<double> rolled = job.filtered<double>(machine);
      double error = 0;
      for (Index i = 0; i < 6 * n; ++i) error += std::abs(rolled[i / n * n + (i + 5) % n] - job.x[i]);
      CHECK(error < 1e-11);
    }
  }
}

TEST_CASE("a GPU filters lines with small factors in one kernel") {
  for (const Index n : {128, 360}) {
    const CircularJob<c64> job{{n}, 1, n, 0, std::vector<c64>(2 * n), std::vector<c64>(n)};
    const auto labels = launches([&] { static_cast<void>(job.filtered<c64>(large_machines()[0])); });
    CHECK(std::ranges::count(labels, "crunch::circular::fused") == 1);
    CHECK(std::ranges::count(labels, "crunch::circular::product") == 0);
  }
}

TEST_CASE("a circular filter refuses operands that don't fit its plan") {
  const auto x = on_device(std::vector<c64>(64));
  const auto out = on_device(std::vector<c64>(64));
  CircularFilter<float> filter(16, {.length = 16});
  filter.reserve(default_space(), 2);
  const auto run = [&](const Strided<c64>& from, const Strided<c64>& h) {
    filter(default_space(), planes(from).as_const(), h.as_const(), planes(dense(out.data(), {2, 16})));
  };
  const Strided<c64> fitting = dense(x.data(), {2, 16});
  CHECK_NOTHROW(run(fitting, fitting));
  CHECK_THROWS_AS(run(fitting, dense(x.data(), {2, 9})), std::invalid_argument);
  CHECK_THROWS_AS(run({x.data(), {2, 16}, {32, 2}}, fitting), std::invalid_argument);
}

}  // namespace crunch::test
