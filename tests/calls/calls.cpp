#include <doctest/doctest.h>

#include <numbers>

#include "crunch/blas/gram.hpp"
#include "crunch/crunch.hpp"
#include "crunch/fft/fft.hpp"
#include "crunch/spectral/psd.hpp"

namespace crunch::test {
namespace {

using Number = Kokkos::complex<double>;
using Left = Kokkos::LayoutLeft;
using Right = Kokkos::LayoutRight;

/// A View of up to three axes, with a copy on the host that has the same layout.
template <class Data, class Layout = Right>
struct Both {
  template <class... Extents>
  explicit Both(Extents... extents) : view("test", extents...) {}

  template <class Value>
  Both& fill(const Value& value) {
    for (std::size_t i = 0; i < host.size(); ++i) host.data()[i] = value(static_cast<double>(i));
    Kokkos::deep_copy(view, host);
    return *this;
  }
  Both& scatter() {
    return fill([](double i) {
      const double re = std::sin(i * i + 1);
      if constexpr (std::is_same_v<typename decltype(view)::value_type, Number>) {
        return Number(re, std::cos(3 * i * i));
      } else {
        return re;
      }
    });
  }
  const auto& fetch() {
    Kokkos::deep_copy(host, view);
    return host;
  }

  Kokkos::View<Data, Layout> view;
  decltype(Kokkos::create_mirror(view)) host = Kokkos::create_mirror(view);
};

bool is_near(Number a, Number b) { return Kokkos::abs(a - b) < 1e-11; }

template <class Term>
Number sum_of(int count, const Term& term) {
  Number sum = 0;
  for (int k = 0; k < count; ++k) sum += term(k);
  return sum;
}

Number turn(double turns) {
  return {std::cos(2 * std::numbers::pi * turns), -std::sin(2 * std::numbers::pi * turns)};
}

}  // namespace

TEST_CASE("a transform takes Views of any layout, and parts of them") {
  const ExecutionSpace space;
  Both<Number**, Left> in(6, 7);
  Both<Number***> out(6, 2, 7);
  in.scatter();
  const auto part = Kokkos::subview(out.view, Kokkos::ALL, 1, Kokkos::ALL);
  fft(space, in.view, part, {.axes = {-2}});
  CHECK(is_near(out.fetch()(2, 1, 3), sum_of(6, [&](int j) { return in.host(j, 3) * turn(2 * j / 6.0); })));
  CHECK(is_near(out.host(2, 0, 3), 0));
  ifft(space, part, part, {.axes = {0}});
  CHECK(is_near(out.fetch()(4, 1, 5), in.host(4, 5)));

  Both<double**> signal(2, 9);
  Both<Number**, Left> bins(2, 5);
  Both<double**, Left> back(2, 9);
  rfft(space, signal.scatter().view, bins.view);
  irfft(space, bins.view, back.view);
  CHECK(is_near(bins.fetch()(1, 4), sum_of(9, [&](int j) { return signal.host(1, j) * turn(4 * j / 9.0); })));
  CHECK(is_near(back.fetch()(1, 8), signal.host(1, 8)));
}

TEST_CASE("products broadcast, conjugate and scale") {
  const ExecutionSpace space;
  Both<Number**, Left> a(5, 3);
  Both<Number**> x(4, 5);
  Both<Number**> y(4, 3);
  const auto& matrix = a.scatter().host;
  const Number before = y.scatter().host(2, 1);
  gemv(space, a.view, x.scatter().view, y.view, {.op = Op::adjoint, .alpha = 2, .beta = Number(0, 1)});
  CHECK(is_near(y.fetch()(2, 1), 2.0 * sum_of(5, [&](int k) {
                                   return Kokkos::conj(matrix(k, 1)) * x.host(2, k);
                                 }) + Number(0, 1) * before));

  Both<Number**> c(5, 5);
  gram(space, a.view, c.fill([](double) { return NAN; }).view, {.of_rows = true});
  CHECK(
      is_near(c.fetch()(1, 4), sum_of(3, [&](int k) { return matrix(1, k) * Kokkos::conj(matrix(4, k)); })));

  Both<Number***> b(2, 4, 3);
  Both<Number***, Left> product(2, 5, 4);
  matmul(space, a.view, b.scatter().view, product.view, {.op_b = Op::transpose});
  CHECK(is_near(product.fetch()(1, 4, 2), sum_of(3, [&](int k) { return matrix(4, k) * b.host(1, 2, k); })));
}

TEST_CASE("factors give their matrices back, and a failure is reported") {
  const ExecutionSpace space;
  Both<Number***, Left> a(2, 6, 4);
  Both<Number***> positive(2, 4, 4);
  Both<Number***> tall(2, 6, 4);
  Both<Number***, Left> square(2, 4, 4);
  Both<double**, Left> values(2, 4);
  gram(space, a.scatter().view, positive.view);
  const std::vector<Outcome> done(2, Outcome::done);
  const auto& s = square.host;

  CHECK(cholesky(space, positive.view, square.view) == done);
  square.fetch();
  CHECK(is_near(sum_of(4, [&](int k) { return s(1, 3, k) * Kokkos::conj(s(1, 2, k)); }),
                positive.fetch()(1, 3, 2)));
  CHECK(eigh(space, positive.view, values.view, square.view) == done);
  square.fetch();
  const double largest = values.fetch()(1, 3);
  CHECK(is_near(sum_of(4, [&](int k) { return positive.host(1, 2, k) * s(1, k, 3); }), largest * s(1, 2, 3)));
  CHECK(svdvals(space, a.view, values.view) == done);
  CHECK(is_near(values.fetch()(1, 0), std::sqrt(largest)));
  CHECK(eigvalsh(space, positive.view, values.view) == done);
  CHECK(is_near(values.fetch()(1, 3), largest));
  CHECK(svd(space, a.view, tall.view, values.view, square.view) == done);
  CHECK(is_near(
      sum_of(4,
             [&](int k) { return tall.fetch()(1, 5, k) * values.fetch()(1, k) * square.fetch()(1, k, 2); }),
      a.host(1, 5, 2)));
  CHECK(qr(space, a.view, tall.view, square.view) == done);
  CHECK(is_near(sum_of(4, [&](int k) { return tall.fetch()(1, 5, k) * square.fetch()(1, k, 2); }),
                a.host(1, 5, 2)));

  Both<Number*> b(4);
  Both<Number**> x(2, 4);
  CHECK(solve(space, positive.view, b.scatter().view, x.view, {.positive = true}) == done);
  CHECK(is_near(sum_of(4, [&](int k) { return positive.host(1, 2, k) * x.fetch()(1, k); }), b.host(2)));
  CHECK(lstsq(space, a.view, a.view, square.view) == done);
  CHECK((is_near(square.fetch()(1, 2, 2), 1) && is_near(s(1, 2, 3), 0)));

  positive.host(1, 3, 3) = -1;
  Kokkos::deep_copy(positive.view, positive.host);
  CHECK(cholesky(space, positive.view, square.view) == std::vector{Outcome::done, Outcome::failed});
  CHECK(std::isnan(square.fetch()(1, 0, 0).real()));
}

TEST_CASE("least squares in single precision find a trend over the years") {
  Both<float**, Left> a(480, 2);
  Both<float*> b(480);
  Both<float*> x(2);
  a.fill([](double i) { return static_cast<float>(i < 480 ? 1 : 1940 + i / 12); });
  b.fill([](double i) { return static_cast<float>(247.4 + 0.02 * (1980 + i / 12)); });
  CHECK(lstsq(ExecutionSpace(), a.view, b.view, x.view) == std::vector{Outcome::done});
  CHECK(std::abs(x.fetch()(0) - 247.4) < 1e-3);
  CHECK(std::abs(x.host(1) - 0.02) < 1e-6);
}

TEST_CASE("the spectra of a tone hold its power") {
  const ExecutionSpace space;
  // Two channels side by side, a quarter of a period apart, with an amplitude of 3.
  Both<double**, Left> x(2, 640);
  x.fill([](double i) {
    return 3 * std::cos(std::numbers::pi / 4 * std::floor(i / 2) + std::numbers::pi / 2 * std::fmod(i, 2));
  });
  const WelchArguments arguments{.segment = 64, .scale = PowerScale::spectrum};
  Both<double**> power(2, 33);
  Both<double***> powers(2, 19, 33);
  Both<Number***> cross(33, 2, 2);
  psd(space, x.view, power.view, arguments);
  spectrogram(space, x.view, powers.view, arguments);
  csd(space, x.view, cross.view, arguments);
  CHECK(is_near(power.fetch()(1, 8), 4.5));
  CHECK(is_near(powers.fetch()(1, 18, 8), 4.5));
  CHECK(is_near(cross.fetch()(8, 0, 1), Number(0, 4.5)));
}

TEST_CASE("a filter starts at the first sample, and resampling about the middle tap") {
  const ExecutionSpace space;
  Both<Number**, Left> x(2, 50);
  Both<double*> taps(7);
  Both<Number**> y(2, 50);
  Both<Number**> faster(2, 75);
  filter(space, x.scatter().view, taps.scatter().view, y.view);
  resample(space, x.view, taps.view, faster.view, {.up = 3, .down = 2});
  CHECK(is_near(y.fetch()(1, 20), sum_of(7, [&](int k) { return taps.host(k) * x.host(1, 20 - k); })));
  CHECK(
      is_near(faster.fetch()(1, 30), sum_of(3, [&](int k) { return taps.host(3 * k) * x.host(1, 21 - k); })));
}

TEST_CASE("plans take Views") {
  const ExecutionSpace space;
  Both<Number**> in(3, 8);
  Both<Number**, Left> out(3, 8);
  Fft<double> transform({3, 8}, {.axes = {1}});
  transform.reserve(space, {3, 8});
  transform(space, in.scatter().view, out.view);
  CHECK(is_near(out.fetch()(2, 0), sum_of(8, [&](int j) { return in.host(2, j); })));

  Both<Number**> c(8, 8);
  const Gram<c128> product({.rows = 3, .columns = 8});
  product(space, Kokkos::View<const Number**, Right>(in.view), 0, decltype(c.view)(), c.view);
  CHECK(is_near(c.fetch()(1, 2),
                sum_of(3, [&](int k) { return Kokkos::conj(in.host(k, 1)) * in.host(k, 2); })));
}

TEST_CASE("operands that don't fit are refused with both shapes") {
  const ExecutionSpace space;
  const Kokkos::View<Number**> wide("wide", 3, 8);
  const Kokkos::View<Number**> square("square", 3, 3);
  const Kokkos::View<Number***> stack("stack", 2, 3, 3);
  const Kokkos::View<Number***> taller_stack("stack", 4, 3, 3);
  const Kokkos::View<double**> real("real", 3, 8);
  const Kokkos::View<double*> values("values", 2);
  const auto refuses = [](const std::string& message, const auto& call) {
    CHECK_THROWS_WITH_AS(call(), message.c_str(), std::invalid_argument);
  };
  refuses("crunch::Fft: out has the shape (3, 3), but must have (3, 8)", [&] { fft(space, wide, square); });
  refuses("crunch::Fft: out must be complex", [&] { fft(space, wide, real); });
  refuses("crunch::Fft: (2,) are not distinct axes of the shape (3, 8)",
          [&] { fft(space, wide, wide, {.axes = {2}}); });
  refuses("crunch::Gemv: x has the shape (3, 3), but must have (3, 8)",
          [&] { gemv(space, wide, square, square); });
  refuses("crunch::Gram: out has the shape (3, 3), but must have (8, 8)", [&] { gram(space, wide, square); });
  refuses("crunch::Matmul: b has the shape (3, 3), but must have (8, 3)",
          [&] { matmul(space, wide, square, square); });
  refuses("crunch::Cholesky: a has the shape (4, 3, 3), but must have (2, 3, 3)",
          [&] { cholesky(space, taller_stack, stack); });
  refuses("crunch::Solve: x has the shape (3, 3), but must have (3, 8)",
          [&] { solve(space, square, wide, square); });
  refuses("crunch::Qr: r has the shape (3, 8), but must have (3, 3)",
          [&] { qr(space, square, square, wide); });
  refuses("crunch::Lstsq: x has the shape (3, 3), but must have (8, 3)",
          [&] { lstsq(space, wide, square, square); });
  refuses("crunch::eigh: w has the shape (2,), but must have (3,)",
          [&] { eigh(space, square, values, square); });
  refuses("crunch::svd: s has the shape (2,), but must have (3,)", [&] { svdvals(space, wide, values); });
  refuses("crunch::Psd: out has the shape (3, 8), but must have (3, 4)",
          [&] { psd(space, wide, real, {.segment = 4}); });
  refuses("crunch::filter: y has the shape (3, 3), but must have (3, 8)",
          [&] { filter(space, wide, values, square); });

  Fft<double> transform({3, 16}, {.axes = {1}});
  transform.reserve(space, {3, 16});
  refuses("crunch::Fft: in has the shape (3, 8), but must have (3, 16)",
          [&] { transform(space, wide, wide); });
  refuses("crunch::Gram: a has the shape (3, 3), but must have (5, 3)",
          [&] { Gram<c128>({.rows = 5, .columns = 3})(space, square, 0, Strided<const c128>{}, square); });
  refuses("crunch::Psd: x has the shape (3, 8), but must have (3, 20)", [&] {
    Psd<c128>({.samples = 20, .window = std::vector<double>(8, 1), .length = 8})(space, wide, 0, real);
  });
}

}  // namespace crunch::test
