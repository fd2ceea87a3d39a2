#include <doctest/doctest.h>

#include <algorithm>
#include <numbers>

#include "crunch/cosine/cosine.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

/// By the definition, for the line that begins at `start`. A long one is checked at every so many places.
template <class R>
double cosine_error(const CosineOptions& options, const std::vector<R>& in, const std::vector<R>& out,
                    Index start, Index stride) {
  const Index n = options.length;
  static std::vector<long double> cosines;
  if (std::ssize(cosines) != 4 * n) {
    cosines.resize(4 * n);
    for (Index i = 0; i < 4 * n; ++i) cosines[i] = std::cos(std::numbers::pi_v<long double> * i / (2 * n));
  }
  const auto element = [&](Index k, Index j) {
    const Index bin = options.is_sine ? n - 1 - k : k;
    return 2 * options.scale * (bin == 0 ? options.first_scale : 1) *
           (options.is_sine && j % 2 == 1 ? -1 : 1) * cosines[bin * (2 * j + 1) % (4 * n)];
  };
  long double error = 0;
  long double size = 0;
  for (Index row = 0; row < n; row += 1 + n / (n > 10'000 ? 30 : 100) * 2) {
    long double exact = 0;
    for (Index i = 0; i < n; ++i)
      exact += in[start + i * stride] * (options.is_transposed ? element(i, row) : element(row, i));
    error += (out[start + row * stride] - exact) * (out[start + row * stride] - exact);
    size += exact * exact;
  }
  return static_cast<double>(std::sqrt(error / size));
}

template <class R>
std::vector<R> cosine_of(const CosineOptions& options, const std::vector<R>& x, LineCounts lines,
                         const Machine& machine) {
  const Buffer<R> in = on_device(x);
  const Buffer<R> out = on_device(poison<R>(std::ssize(x)));
  CosineTransform<R> transform(options, machine);
  transform.reserve(default_space(), lines);
  transform(default_space(), in.data(), out.data(), lines);
  return on_host(out);
}

/// The first and the last line are right, and each has the bits that it has alone.
template <class R>
void check_cosine(const CosineOptions& options, LineCounts lines, Random& random) {
  const Index n = options.length;
  const std::vector<R> x = random.values<R>(lines.outer * n * lines.inner);
  for (const Machine& machine : machines()) {
    INFO(n, " points of ", sizeof(R), " bytes, ", lines.outer, " by ", lines.inner, " lines, transposed ",
         options.is_transposed, ", CPU ", machine.is_cpu);
    const std::vector<R> y = cosine_of(options, x, lines, machine);
    CHECK(std::ranges::none_of(y, [](R value) { return std::isnan(value); }));
    const Index last = (lines.outer - 1) * n * lines.inner + lines.inner - 1;
    for (const Index start : {Index{0}, last})
      CHECK(cosine_error(options, x, y, start, lines.inner) < 4 * std::numeric_limits<R>::epsilon());
    std::vector<R> line(n);
    std::vector<R> among_others(n);
    for (Index i = 0; i < n; ++i) {
      line[i] = x[last + i * lines.inner];
      among_others[i] = y[last + i * lines.inner];
    }
    CHECK(same_bits(cosine_of(options, line, {}, machine), among_others));
  }
}

void check_cosines(std::initializer_list<Index> lengths, bool is_careful = false) {
  Random random(1);
  for (const Index length : lengths) {
    for (int turn = 0; turn < 4; ++turn) {
      const CosineOptions options{length, turn % 2 == 1, random.coin(), 0.75, 0.5, is_careful};
      const Index many = random.log_between(2, std::max<Index>(3, std::min<Index>(70, 9000 / length)));
      const LineCounts lines = turn < 2 ? LineCounts{many, 1} : LineCounts{2, many};
      random.coin() ? check_cosine<f32>(options, lines, random) : check_cosine<f64>(options, lines, random);
    }
  }
}

TEST_CASE("a cosine transform in one kernel is right along any axis") {
  check_cosines(
      {1, 2, 3, 4, 6, 8, 15, 32, 34, 40, 64, 74, 77, 81, 127, 128, 169, 256, 360, 17 * 35, 1024, 4096});
}

TEST_CASE("a long line is transposed if its neighbours don't fit a team") {
  check_cosines({8192, 8640, 32 * 625});
}

TEST_CASE("a cosine transform with large primes goes through memory") {
  check_cosines({131, 262, 17 * 19, 2 * 17 * 19 * 23});
}

TEST_CASE("the columns of a line that fits no team go through memory") {
  // The GPU that a CPU plays has a sixth of the scratch.
  constexpr Index times = on_gpu ? 5 : 1;
  check_cosines({times * 16 * 768, times * 15 * 819});
}

TEST_CASE("a careful cosine transform sums its large primes in passes of their own") {
  check_cosines({37, 2 * 61, 12 * 131, 37 * 41, 2 * 409}, true);
}

}  // namespace
}  // namespace crunch::test
