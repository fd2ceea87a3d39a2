#include <doctest/doctest.h>

#include "engine/ranks/share.hpp"
#include "engine/stream/slab_plan.hpp"

using namespace crunch;
using namespace crunch::stream;
using graph::Grid;
using graph::untied;
using ranks::share_of;

namespace {

constexpr Index mebi = 1 << 20;

SlabPlan plan(const Grid& grid, Index memory, const Shape& grain) {
  const auto footprint = [&](const Shape& tile) {
    return Footprint{
        4 * (element_count(grid.operands[0].largest(tile)) + element_count(grid.results[0].largest(tile)))};
  };
  return plan_slabs(grid, grid.region().count, {memory, 16 * mebi, 4, grain, grid.results, footprint});
}

/// Like a transform along the axis that is `untied`.
Grid lines(const Shape& shape, const std::vector<int>& axes) {
  const graph::Binding array{shape, {{axes[0]}, {axes[1]}}};
  return {.batch = {shape[axes[0] == untied ? 1 : 0]}, .operands = {array}, .results = {array}};
}

}  // namespace

TEST_CASE("slabs stay modest however much memory there is, and within it however little") {
  const Grid rows = lines({Index{1} << 36, 1024}, {0, untied});
  CHECK((plan(rows, Index{1} << 40, {1, 1}).tile == Shape{2048, 1}));
  for (Index memory = 8192; memory < 100 * mebi; memory = memory * 3 / 2) {
    const SlabPlan slabs = plan(rows, memory, {1, 1});
    CHECK(slabs.depth * slabs.tile[0] * 8192 <= memory);
  }
}

TEST_CASE("slabs end on the borders of chunks") {
  CHECK(plan(lines({mebi, 1024}, {0, untied}), 1024 * mebi, {300, 1}).tile[0] == 1800);
}

TEST_CASE("slabs across the rows grow until their runs are long, at the cost of overlap if need be") {
  const Grid columns = lines({4096, mebi}, {untied, 0});
  CHECK(plan(columns, 4096 * mebi, {1, 1}).tile[0] == 2048);
  const SlabPlan tight = plan(columns, 32 * mebi, {1, 1});
  CHECK(tight.depth == 1);
  CHECK(tight.tile[0] == 1024);
}

TEST_CASE("a summed axis is cut at multiples of its block") {
  const Grid tall{.batch = {3},
                  .sum = {10 * mebi + 1, 2048},
                  .operands = {graph::along_first_axes({3, 10 * mebi + 1, 7}, 2)},
                  .results = {graph::along_first_axes({3, 7, 7}, 1)}};
  const Shape tile = plan(tall, 5 * mebi, {1, 1000}).tile;
  CHECK(tile[0] == 1);
  CHECK(tile[1] % 2048 == 0);
}

TEST_CASE("shares follow one another along the axis that spreads the work") {
  const Region grid = whole({2, 1000, 50});
  Index next = 0;
  for (Index i = 0; i < 7; ++i) {
    const Region share = share_of(grid, {1, 1, 1}, {i, 7});
    CHECK((share == Region{{0, next, 0}, {2, i < 6 ? 143 : 142, 50}}));
    next += share.count[1];
  }
  CHECK((share_of(whole({64, 64, 1}), {64, 1, 1}, {0, 4}).count == Shape{64, 16, 1}));
  CHECK(share_of(whole({1, 9}), {1, 1}, {0, 3}).size() == 9);
  CHECK(share_of(whole({1, 9}), {1, 1}, {2, 3}).size() == 0);
}
