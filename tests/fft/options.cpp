#include <doctest/doctest.h>

#include "storage.hpp"
#include "team/cards.hpp"
#include "team/kokkos.hpp"
#include "transformed.hpp"

namespace crunch::test {
namespace {

/// A dense array of three axes, on the host.
struct Box {
  Shape shape;
  std::vector<c128> values;

  /// Place i of `axis` becomes `value(i, old)`, where `old(j)` is what place j held, or zero outside.
  template <class Value>
  void remap(int axis, Index extent, const Value& value) {
    const Index inner = dense_strides(shape)[axis];
    const Index before = std::exchange(shape[axis], extent);
    std::vector<c128> result(element_count(shape));
    for (Index at = 0; at < std::ssize(result); ++at) {
      const Index start = at / inner / extent * before * inner + at % inner;
      result[at] = value(at / inner % extent,
                         [&](Index j) { return j >= 0 && j < before ? values[start + j * inner] : c128{}; });
    }
    values = result;
  }

  void roll(int axis, Index shift) {
    const Index n = shape[axis];
    remap(axis, n, [&](Index i, const auto& old) { return old(((i - shift) % n + n) % n); });
  }
};

/// The options one after another, around a plain transform in double.
Box step_by_step(Box box, const FftOptions& options) {
  const bool is_halved = options.transform == Transform::irfft;
  for (std::size_t i = 0; i < options.axes.size(); ++i) {
    const int axis = options.axes[i];
    const Index length =
        is_halved && i + 1 == options.axes.size() ? options.lengths[i] / 2 + 1 : options.lengths[i];
    const Index offset = options.centered ? box.shape[axis] / 2 - length / 2 : 0;
    if (!options.windows.empty()) {
      box.remap(axis, box.shape[axis],
                [&](Index j, const auto& old) { return old(j) * options.windows[i][j]; });
    }
    box.remap(axis, length, [&](Index j, const auto& old) { return old(j + offset); });
    box.roll(axis, options.input_rolls[i] - (options.centered ? length / 2 : 0));
  }
  const FftOptions plain{options.transform, options.axes, options.lengths};
  const Shape result = fft_result_shape(box.shape, plain);
  std::vector<double> reals;
  if (options.transform == Transform::rfft) {
    for (const c128 value : box.values) reals.push_back(value.re);
    box = {result, transformed<c128>(reals, box.shape, plain, this_machine())};
  } else if (is_halved) {
    reals = transformed<double>(box.values, box.shape, plain, this_machine());
    box = {result, {}};
    for (const double value : reals) box.values.push_back({value, 0});
  } else {
    box = {result, transformed<c128>(box.values, box.shape, plain, this_machine())};
  }
  for (std::size_t i = 0; i < options.axes.size(); ++i) {
    const int axis = options.axes[i];
    box.roll(axis, options.output_rolls[i] + (options.centered || options.shift ? result[axis] / 2 : 0));
  }
  for (c128& value : box.values) {
    if (options.keep != Keep::all)
      value = {options.keep == Keep::abs ? std::sqrt(norm(value)) : norm(value), 0};
  }
  return box;
}

/// Fills in `shape` along the `axes`, and draws every option but `keep`.
FftOptions draw_options(Random& random, FftOptions options, Shape& shape) {
  const auto sometimes = [&] { return random.between(0, 2) == 0; };
  const bool is_complex = options.transform == Transform::fft || options.transform == Transform::ifft;
  options.centered = is_complex && sometimes();
  options.shift = is_complex && sometimes();
  const bool is_tapered = random.coin();
  for (std::size_t i = 0; i < options.axes.size(); ++i) {
    const bool is_halved = options.transform == Transform::irfft && i + 1 == options.axes.size();
    const Index length = is_halved ? options.lengths[i] / 2 + 1 : options.lengths[i];
    const Index extent = shape[options.axes[i]] =
        random.coin() ? length : random.between(length / 3 + 1, length + 9);
    if (is_tapered) options.windows.push_back(random.values<double>(extent));
    options.input_rolls.push_back(sometimes() ? random.between(-length, 2 * length) : 0);
    options.output_rolls.push_back(sometimes() ? random.between(-length, 2 * length) : 0);
  }
  return options;
}

template <class In, class Out>
void check_options(Random& random, Shape shape, FftOptions options, const Machine& machine) {
  using R = Real<In>;
  options = draw_options(random, options, shape);
  const Shape result = fft_result_shape(shape, options);
  const auto values = random.values<In>(element_count(shape));
  const auto actual = transformed<Out>(values, shape, options, machine);
  Fft<R> fft(shape, options, machine);
  INFO("transform ", static_cast<int>(options.transform), " of ", to_string(shape), " to ", to_string(result),
       ", ", fft.describe());

  Box box{shape, {}};
  for (const In& value : values) box.values.push_back(scalar_cast<c128>(value));
  box = step_by_step(box, options);
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    error += norm(scalar_cast<c128>(actual[i]) - box.values[i]);
    size += norm(box.values[i]);
  }
  CHECK(std::sqrt(error) <= (sizeof(R) == 4 ? 1e-5 : 1e-13) * std::sqrt(size));

  const ExecutionSpace& space = default_space();
  const bool in_place = std::is_same_v<In, Out> && shape == result && random.coin();
  const Storage from = Storage::draw(random, shape, is_complex<In>, random.between(0, 3) == 0);
  const Storage to =
      in_place ? from : Storage::draw(random, result, is_complex<Out>, random.between(0, 3) == 0);
  const auto in = on_device(from.holding(values, shape));
  const auto out = in_place ? in : on_device(poison<R>(to.size));
  fft.reserve(space, shape);
  fft(space, from.planes_in(in.data(), shape).as_const(), to.planes_in(out.data(), result));
  INFO("strides ", to_string(from.strides), " and ", to_string(to.strides));
  CHECK(same_bits(on_host(out), to.holding(actual, result)));
}

template <class R>
void check_any_transform(Random& random, const Shape& shape, FftOptions options, const Machine& machine) {
  using C = Complex<R>;
  const Index kind = random.between(0, 7);
  options.transform = kind < 5   ? (random.coin() ? Transform::fft : Transform::ifft)
                      : kind < 7 ? Transform::rfft
                                 : Transform::irfft;
  options.keep = kind == 7 || random.coin() ? Keep::all : random.coin() ? Keep::abs : Keep::power;
  const bool has_real_input = kind >= 4 && kind < 7;
  if (kind == 7 || options.keep != Keep::all) {
    (has_real_input ? check_options<R, R> : check_options<C, R>)(random, shape, options, machine);
  } else {
    (has_real_input ? check_options<R, C> : check_options<C, C>)(random, shape, options, machine);
  }
}

template <class R>
void check_lines(std::uint64_t seed) {
  Random random(seed);
  for (const Machine& machine : machines()) {
    for (const Index length : telling_lengths) {
      const Shape shape{random.between(1, std::clamp<Index>(3000 / length, 1, 19)), 0,
                        random.coin() ? 1 : random.between(1, length > 2000 ? 2 : 17)};
      check_any_transform<R>(random, shape, {.axes = {1}, .lengths = {length}}, machine);
    }
  }
}

template <class R>
void check_planes(std::uint64_t seed) {
  Random random(seed);
  const Shape sides{1, 2, 5, 16, 32, 32, 32, 64, 64, 64, 46, 67};
  const auto side = [&] { return sides[random.between(0, std::ssize(sides) - 1)]; };
  for (const Machine& machine : on_gpu ? machines() : std::vector{this_machine(), machines().back(), h100}) {
    for (int draw = 0; draw < 24; ++draw) {
      const std::vector<int> axes = draw % 4 == 0 ? std::vector{2, 0} : std::vector{1, 2};
      check_any_transform<R>(random, Shape(3, random.between(1, 5)),
                             {.axes = axes, .lengths = {side(), side()}}, machine);
    }
    check_any_transform<R>(random, Shape(3), {.axes = {0, 1, 2}, .lengths = {6, 32, 32}}, machine);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("options equal their steps around a plain transform, with the same bits in any layout", R,
                   f32, f64) {
  check_lines<R>(21 + sizeof(R));
  check_planes<R>(22 + sizeof(R));
}

TEST_CASE_TEMPLATE("options pass through planes and long lines that fill a team", R, f32, f64) {
  using C = Complex<R>;
  Random random(24);
  for (const Machine& machine : large_machines()) {
    for (const Shape& lengths : {Shape{96, 100}, {128, 128}, {12000}, {16384 / (sizeof(R) / 4)}}) {
      FftOptions options{.axes = lengths.size() == 1 ? std::vector{2} : std::vector{1, 2},
                         .lengths = lengths};
      check_options<C, C>(random, {1, 2, 0}, options, machine);
      options.keep = Keep::abs;
      check_options<C, R>(random, {2, 1, 0}, options, machine);
    }
  }
}

TEST_CASE("more options equal their steps" * doctest::test_suite("sweep")) {
  for (std::uint64_t seed = 0; seed < 2; ++seed) {
    check_lines<f32>(seed);
    check_planes<f64>(seed);
  }
}

TEST_CASE("options pass through a four-step transform whose second pass is one too" *
          doctest::test_suite("sweep")) {
  // Three primes that no one kernel sums directly.
  constexpr Index length = 101 * 103 * 107;
  const FftOptions options{.axes = {2}, .lengths = {length}, .keep = Keep::abs};
  REQUIRE(Fft<float>({1, 1, length}, options).describe().find(", four-step") != std::string::npos);
  Random random(23);
  check_options<c64, f32>(random, {1, 1, 0}, options, this_machine());
}

TEST_CASE("options add no kernel") {
  for (const Machine& machine : machines()) {
    for (const Shape& lengths : {Shape{64}, {100}, {509}, {16384}, {32, 32}, {30, 320}}) {
      Shape shape{3};
      FftOptions plain;
      FftOptions all{.lengths = lengths, .centered = true, .keep = Keep::abs};
      Shape shorter = shape;
      for (const Index length : lengths) {
        plain.axes.push_back(static_cast<int>(shape.size()));
        shape.push_back(length);
        all.windows.emplace_back(shorter.emplace_back(length - 3), 0.5);
      }
      all.axes = plain.axes;
      const std::vector<c64> values(element_count(shape));
      const auto ours = [](const std::vector<std::string>& labels) {
        return std::ranges::count_if(
            labels, [](const std::string& label) { return label.starts_with("crunch::fft"); });
      };
      CHECK(ours(launches([&] { transformed<f32>(values, shorter, all, machine); })) ==
            ours(launches([&] { transformed<c64>(values, shape, plain, machine); })));
    }
  }
}

}  // namespace crunch::test
