#include <doctest/doctest.h>

#include "exact.hpp"
#include "team/cards.hpp"
#include "team/kokkos.hpp"
#include "transformed.hpp"

namespace crunch::test {
namespace {

template <class T>
Exact line_of(const std::vector<T>& values, Index line, Index length) {
  Exact exact;
  for (Index i = 0; i < length; ++i) {
    const c128 value = scalar_cast<c128>(values[line * length + i]);
    exact.emplace_back(value.re, value.im);
  }
  return exact;
}

/// The four transforms of one length, all against one exact spectrum: that of the last line.
class LengthCheck {
 public:
  LengthCheck(Index length, Index lines)
      : n_(length),
        lines_(lines),
        values_(Random(length).values<c64>(lines * length)),
        spectrum_(exact_fft(line_of(values_, lines - 1, length))) {}

  void run(const std::vector<Machine>& machines) const {
    for (const Machine& machine : machines) {
      INFO("length ", n_, machine.is_cpu ? ", vectorised" : ", lanes");
      check<float>(machine, 1e-6);
      check<double>(machine, 2e-15);
    }
  }

 private:
  [[nodiscard]] std::complex<long double> bin(Index k) const { return spectrum_[(n_ + k) % n_]; }

  template <class T>
  [[nodiscard]] std::vector<T> input() const {
    std::vector<T> values;
    for (const c64& value : values_) values.push_back(scalar_cast<T>(value));
    return values;
  }

  template <class R>
  void check(const Machine& machine, double tolerance) const {
    using C = Complex<R>;
    const Shape shape{lines_, n_};
    const Index half = n_ / 2 + 1;
    const auto error = [&](const auto& result, const Exact& exact) {
      return relative_error(line_of(result, lines_ - 1, std::ssize(exact)), exact);
    };
    Exact inverse;
    Exact of_real_part;
    for (Index k = 0; k < n_; ++k) inverse.push_back(bin(-k) / static_cast<long double>(n_));
    for (Index k = 0; k < half; ++k) of_real_part.push_back((bin(k) + std::conj(bin(-k))) / 2.0L);

    CHECK(error(transformed<C>(input<C>(), shape, {Transform::fft, {1}}, machine), spectrum_) < tolerance);
    CHECK(error(transformed<C>(input<C>(), shape, {Transform::ifft, {1}}, machine), inverse) < tolerance);
    CHECK(error(transformed<C>(input<R>(), shape, {Transform::rfft, {1}}, machine), of_real_part) <
          tolerance);

    // The imaginary parts that a real line can't have must be ignored.
    std::vector<C> bins;
    for (Index i = 0; i < lines_ * half; ++i) {
      const auto value = of_real_part[i % half];
      bins.push_back(
          {static_cast<R>(value.real()), 2 * (i % half) % n_ == 0 ? R{1e9} : static_cast<R>(value.imag())});
    }
    const auto signal = transformed<R>(bins, {lines_, half}, {Transform::irfft, {1}, {n_}}, machine);
    CHECK(error(signal, line_of(input<R>(), lines_ - 1, n_)) < tolerance);
  }

  Index n_;
  Index lines_;
  std::vector<c64> values_;
  Exact spectrum_;
};

/// Each machine but the last, or each but the one before it: sweeps share the two lane orders out.
std::vector<Machine> sweep_machines(Index turn) {
  std::vector<Machine> all = machines();
  if (all.size() > 1) all.erase(all.end() - 1 - turn % 2);
  return all;
}

}  // namespace

TEST_CASE("each kernel is right to working precision") {
  const std::vector<std::string> labels = launches([] {
    for (const Index length : telling_lengths) LengthCheck(length, 3).run(machines());
  });
  for (const std::string kernel :
       {"complex", "staged", "real_forward", "to_real_bins", "to_paired_bin", "split", "convolve",
        on_gpu ? "planes" : "vectorised", on_gpu ? "planes" : "folded"}) {
    CHECK_MESSAGE(std::count(labels.begin(), labels.end(), "crunch::fft::" + kernel) > 0, kernel);
  }
}

TEST_CASE("lines beyond the ordinary scratch are right in one kernel") {
  const Machine machine = on_gpu ? this_machine() : h100;
  for (const Index length : {2880, 3375, 3600}) {
    CHECK(Fft<double>({length}, {.axes = {0}}, machine).describe().starts_with("mixed"));
    LengthCheck(length, 3).run({machine});
  }
}

TEST_CASE("every length to 1024 is right to working precision" * doctest::test_suite("sweep")) {
  for (Index length = 1; length <= 1024; ++length)
    LengthCheck(length, 1 + length % 3).run(sweep_machines(length / 2));
}

TEST_CASE("a sample of longer lengths is right to working precision" * doctest::test_suite("sweep")) {
  Random random(5);
  for (int i = 0; i < 50; ++i) LengthCheck(random.between(1025, 9000), 2).run(sweep_machines(i));
  for (int i = 0; i < 8; ++i) LengthCheck(random.log_between(9000, 100000), 2).run(sweep_machines(i));
  for (const Index length : {32771, 51187, 1 << 16, 177147})
    LengthCheck(length, 1).run(sweep_machines(length));
}

TEST_CASE("a transform of three passes is right at the bins of a known signal" *
          doctest::test_suite("sweep")) {
  // Two impulses, whose spectrum is known without a reference transform.
  constexpr Index length = Index{3} << 22;
  constexpr Index place = 7654321;
  std::vector<c64> impulses(length);
  impulses[0] = {0, 2};
  impulses[place] = {1, 0};
  const auto bins = transformed<c64>(impulses, {length}, {.axes = {0}}, this_machine());
  double worst = 0;
  for (Index k = 0; k < length; k += 997) {
    const auto expected = std::polar(1.0, -2 * M_PI * static_cast<double>(k * place % length) / length);
    worst = std::max(worst, std::hypot(bins[k].re - expected.real(), bins[k].im - expected.imag() - 2));
  }
  CHECK(worst < 2e-6);
}

}  // namespace crunch::test
