#include <doctest/doctest.h>

#include "crunch/team/detail/async_staging.hpp"
#include "crunch/team/launch.hpp"
#include "team/samples.hpp"

namespace crunch::test {
namespace {

/// Interleaved values go into scratch with their axes reversed, and come out as two planes.
struct ThroughScratch {
  static constexpr int max_lanes = 64;
  static constexpr int registers = 128;

  Extents<3> box;
  StridedView<const c64, 3> from;
  Layout<int, 3> staged;
  SplitView<float, 3> to;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const StridedView<c64, 3, int> middle{scratch[Slot<c64>{}], staged};
    stage(lanes, box, from, middle);
    stage<3>(lanes, box, middle, to);
  }
};

struct PrefetchAndBack {
  static constexpr int max_lanes = 64;
  static constexpr int registers = 128;

  Point<2> size;
  StridedView<const float, 2> from;
  int pitch;
  float* out;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const ScratchMatrix<float> tile{scratch[Slot<float>{}], {0, {pitch, 1}}};
    lanes.phase([&](const Worker& lane) {
      prefetch(lane, size, from, tile);
      await_copies();
    });
    const Extents<2> box{size[0], {Divisor(size[1])}};
    stage(lanes, box, tile, StridedView<float, 2>{out, {0, {size[1], 1}}});
  }
};

int draw(Random& random, int least, int most) { return static_cast<int>(random.between(least, most)); }

}  // namespace

TEST_CASE("the staging copy moves a box between strided views, and nothing else") {
  Random random(3);
  for (int trial = 0; trial < 30; ++trial) {
    const int n0 = draw(random, 1, 9);
    const int n1 = draw(random, 1, 9);
    const int n2 = draw(random, 1, 30);
    const Layout<Index, 3> source{5, {700, 2, 21}};
    const Layout<Index, 3> target{1, {400, 40, 1}};
    const auto values = random.values<c64>(7000);
    const auto in = on_device(values);
    const auto re = on_device(std::vector<float>(4000));
    const auto im = on_device(std::vector<float>(4000));
    const ThroughScratch kernel{{n0, {Divisor(n1), Divisor(n2)}},
                                {in.data(), source},
                                {0, {1, n0, n0 * n1}},
                                {re.data(), im.data(), target}};
    launch_teams(
        "test::stage", ExecutionSpace(),
        {1, draw(random, 1, 64), n0 * n1 * n2 * 8, trial % 2 == 0 ? LaneOrder::forward : LaneOrder::reverse},
        kernel);

    std::vector<float> expected_re(4000);
    std::vector<float> expected_im(4000);
    for (int i = 0; i < n0 * n1 * n2; ++i) {
      const Point<3> at{i / (n1 * n2), i / n2 % n1, i % n2};
      expected_re[target(at)] = values[source(at)].re;
      expected_im[target(at)] = values[source(at)].im;
    }
    CHECK(on_host(re) == expected_re);
    CHECK(on_host(im) == expected_im);
  }
}

TEST_CASE("prefetch copies rows and columns, aligned or not, longer than the team or not") {
  Random random(4);
  const auto values = random.values<float>(20000);
  const auto in = on_device(values);
  for (int trial = 0; trial < 60; ++trial) {
    const int unit = trial % 2 == 0 ? 4 : 1;
    const Point<2> size{draw(random, 1, 40), unit * draw(random, 1, 100 / unit)};
    Layout<Index, 2> source{unit * random.between(0, 3), {size[1] + unit, 1}};
    if (trial % 3 == 0) source.strides = {1, 41};
    const int pitch = size[1] + unit;
    const auto out = on_device(poison<float>(Index{size[0]} * size[1]));
    launch_teams("test::prefetch", ExecutionSpace(), {1, draw(random, 1, 64), size[0] * pitch * 4},
                 PrefetchAndBack{size, {in.data(), source}, pitch, out.data()});
    const std::vector<float> copied = on_host(out);
    for (int i = 0; i < size[0] * size[1]; ++i)
      REQUIRE(copied[i] == values[source({i / size[1], i % size[1]})]);
  }
}

}  // namespace crunch::test
