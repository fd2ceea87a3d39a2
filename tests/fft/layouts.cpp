#include <doctest/doctest.h>

#include "crunch/core/host_threads.hpp"
#include "crunch/team/threads.hpp"
#include "storage.hpp"
#include "team/cards.hpp"
#include "team/kokkos.hpp"
#include "transformed.hpp"

namespace crunch::test {
namespace {

template <class In, class Out>
void check_layout(Random& random, Transform transform, Index length, const Machine& machine) {
  const ExecutionSpace& space = default_space();
  const FftOptions options{transform, {2}, {length}};
  const Index lines = std::clamp<Index>(6000 / length, 2, 19);
  const Shape shape{random.between(1, 2), random.between(1, lines),
                    transform == Transform::irfft ? length / 2 + 1 : length};
  const Shape result = fft_result_shape(shape, options);
  const auto values = random.values<In>(element_count(shape));
  const bool in_place = std::is_same_v<In, Out> && random.coin();
  const Storage from = Storage::draw(random, shape, is_complex<In>, random.between(0, 2) == 0);
  const Storage to =
      in_place ? from : Storage::draw(random, result, is_complex<Out>, random.between(0, 2) == 0);

  const auto in = on_device(from.holding(values, shape));
  const auto out = in_place ? in : on_device(poison<Real<In>>(to.size));
  Fft<Real<In>> fft(shape, options, machine);
  fft.reserve(space, shape);
  fft(space, from.planes_in(in.data(), shape).as_const(), to.planes_in(out.data(), result));

  INFO("shape ", to_string(shape), ", strides ", to_string(from.strides), " and ", to_string(to.strides),
       ", ", fft.describe());
  CHECK(same_bits(on_host(out), to.holding(transformed<Out>(values, shape, options, machine), result)));
  if (!in_place) CHECK(same_bits(on_host(in), from.holding(values, shape)));
}

template <class R>
void check_layouts(std::uint64_t seed) {
  Random random(seed);
  for (const Machine& machine : machines()) {
    for (const Index length : telling_lengths) {
      check_layout<Complex<R>, Complex<R>>(random, random.coin() ? Transform::fft : Transform::ifft, length,
                                           machine);
      check_layout<R, Complex<R>>(random, Transform::rfft, length, machine);
      check_layout<Complex<R>, R>(random, Transform::irfft, length, machine);
    }
  }
}

template <class In>
void check_company(Transform transform, Index length, const Machine& machine) {
  constexpr Index lines = 37;
  auto values = Random(length).values<In>(lines * length);
  for (In& value : values) value = value * 1e-6F;
  std::fill_n(values.begin() + 20 * length, length, poison<In>(1)[0]);
  std::fill_n(values.begin() + 22 * length, length, scalar_cast<In>(1e30));
  const auto batch = transformed<c64>(values, {lines, length}, {transform, {1}}, machine);
  for (const Index line : {21, 36}) {
    const std::vector<In> item(values.begin() + line * length, values.begin() + (line + 1) * length);
    const auto alone = transformed<c64>(item, {length}, {transform, {0}}, machine);
    CHECK_MESSAGE(same_bits(alone.data(), batch.data() + line * std::ssize(alone), std::ssize(alone)),
                  "length ", length);
  }
}

template <class Run>
bool takes_whole_planes(const Run& run) {
  return std::ranges::any_of(launches(run),
                             [](const std::string& label) { return label.ends_with("planes"); });
}

}  // namespace

TEST_CASE("any strides and storage, in place or not, give the bits of the dense transform") {
  check_layouts<float>(6);
  check_layouts<double>(7);
}

TEST_CASE("more layouts give the bits of the dense transform" * doctest::test_suite("sweep")) {
  check_layouts<float>(8);
  check_layouts<double>(9);
}

TEST_CASE("lines in large scratch have the same bits in any layout") {
  Random random(11);
  for (int draw = 0; draw < 6; ++draw) {
    check_layout<c128, c128>(random, Transform::fft, 3600, on_gpu ? this_machine() : h100);
    check_layout<f64, c128>(random, Transform::rfft, 7200, on_gpu ? this_machine() : t4);
  }
}

TEST_CASE("many lines, planes and one long line have the same bits on any number of threads" *
          doctest::skip(on_gpu)) {
  for (const Shape& shape : {Shape{3000, 100}, {3, 320, 320}, {1 << 18}, {40009}}) {
    const auto values = Random(12).values<c64>(element_count(shape));
    const int last = static_cast<int>(shape.size()) - 1;
    const auto on_threads = [&](int threads) {
      HostThreads pool(threads);
      const UseThreads use(pool);
      return transformed<c64>(values, shape, {.axes = last == 2 ? std::vector{1, 2} : std::vector{last}},
                              this_machine());
    };
    CHECK_MESSAGE(same_bits(on_threads(1), on_threads(5)), to_string(shape));
  }
}

TEST_CASE("a lazy window is read only by reserve, in pieces, and gives the bits of a plain one") {
  constexpr Index length = 100'000;
  const std::vector<double> weights = Random(13).values<double>(length);
  Index longest_read = 0;
  const LazyWindow lazy{length, [&](Index first, std::span<double> piece) {
                          longest_read = std::max<Index>(longest_read, std::ssize(piece));
                          std::copy_n(weights.begin() + first, piece.size(), piece.begin());
                        }};
  const FftOptions options{.axes = {0}, .lazy_windows = {lazy}};
  CHECK(Fft<float>({length}, options).bytes({length}) >=
        Fft<float>({length}, {.axes = {0}}).bytes({length}) + 4 * length);
  CHECK(longest_read == 0);
  const auto values = Random(14).values<c64>(length);
  std::vector<c64> tapered;
  for (Index i = 0; i < length; ++i) tapered.push_back(values[i] * static_cast<float>(weights[i]));
  const auto expected = transformed<c64>(tapered, {length}, {.axes = {0}}, this_machine());
  CHECK(same_bits(transformed<c64>(values, {length}, options, this_machine()), expected));
  CHECK(same_bits(transformed<c64>(values, {length}, {.axes = {0}, .windows = {weights}}, this_machine()),
                  expected));
  CHECK(longest_read < length);
}

TEST_CASE("a line has the same bits alone and between a line of NaN and one of 1e30") {
  for (const Machine& machine : machines()) {
    for (const Index length : {6, 64, 105, 368, 509, 1018, 12000}) {
      check_company<c64>(Transform::fft, length, machine);
      check_company<f32>(Transform::rfft, length, machine);
    }
  }
}

TEST_CASE_TEMPLATE("planes in one kernel have the bits of one axis after the other", T, c64, c128) {
  for (const Machine& machine : large_machines()) {
    for (const Shape& shape : {Shape{5, 16, 8},
                               {3, 32, 64},
                               {70, 5, 13},
                               {3, 64, 125},
                               {2, 96, 96},
                               {2, 320, 18},
                               {2, 128, sizeof(T) == 8 ? 128 : 64}}) {
      INFO(to_string(shape));
      const auto values = Random(14).values<T>(element_count(shape));
      const auto rows = transformed<T>(values, shape, {Transform::ifft, {2}}, machine);
      std::vector<T> both;
      const bool is_fused = takes_whole_planes(
          [&] { both = transformed<T>(values, shape, {Transform::ifft, {1, 2}}, machine); });
      CHECK((is_fused || machine.large_scratch_bytes < h100.large_scratch_bytes));
      CHECK(same_bits(both, transformed<T>(rows, shape, {Transform::ifft, {1}}, machine)));
    }
  }
}

TEST_CASE_TEMPLATE("a long line in one kernel has the bits of the two that a strided one takes", T, c64,
                   c128) {
  for (const Machine& machine : large_machines()) {
    for (const Index length : {10000, (128 << 10) / int{sizeof(T)}, 13312}) {
      const auto line = Random(15).values<T>(length);
      std::vector<T> columns;
      for (const T& value : line) columns.insert(columns.end(), 2, value);
      std::vector<T> alone;
      const bool is_fused = takes_whole_planes(
          [&] { alone = transformed<T>(line, {length}, {Transform::ifft, {0}}, machine); });
      CHECK((is_fused || machine.large_scratch_bytes < h100.large_scratch_bytes));
      CHECK(!takes_whole_planes(
          [&] { columns = transformed<T>(columns, {length, 2}, {Transform::ifft, {0}}, machine); }));
      for (Index k = 0; k < length; ++k) columns[k] = columns[2 * k];
      CHECK(same_bits(alone.data(), columns.data(), length));
    }
  }
}

TEST_CASE("every item of a batch beyond 65536 is transformed" * doctest::test_suite("sweep")) {
  constexpr Index lines = 70001;
  const auto bins =
      transformed<c64>(std::vector<c64>(8 * lines, {1, 0}), {lines, 8}, {.axes = {1}}, this_machine());
  CHECK(std::count(bins.begin(), bins.end(), c64{8, 0}) == lines);
  CHECK(std::count(bins.begin(), bins.end(), c64{}) == 7 * lines);
}

TEST_CASE("a centred, padded and tapered transform keeps the magnitudes of its formula") {
  // One point at the centre of the input lands on the origin, so the spectrum is flat, at its weight.
  std::vector<c64> values(35);
  values[2 * 7 + 3] = {3, 4};
  const FftOptions options{.axes = {0, 1},
                           .lengths = {8, 5},
                           .centered = true,
                           .keep = Keep::abs,
                           .windows = {{9, 9, 2, 9, 9}, {9, 9, 9, 3, 9, 9, 9}}};
  for (const Machine& machine : machines()) {
    for (const float magnitude : transformed<f32>(values, {5, 7}, options, machine))
      CHECK(magnitude == doctest::Approx(30));
  }
}

}  // namespace crunch::test
