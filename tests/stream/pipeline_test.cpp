#include "engine/stream/pipeline.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <latch>
#include <numeric>

#include "crunch/core/error.hpp"
#include "crunch/core/shape.hpp"

using namespace crunch;
using Way = stream::Stage::Runs;

TEST_CASE("slabs keep their slot, come out in order, and are launched by the caller") {
  for (const int threads : {1, 2, 9}) {
    for (const int depth : {1, 4}) {
      sys::ThreadPool pool(threads);
      std::vector<Shape> slots(depth, Shape(8));
      Shape sums;
      bool always_the_caller = true;
      const auto fill = [&](Index slab, int slot) {
        pool.for_each(8, [&](Index i) { slots[slot][i] = slab; });
      };
      const auto launch = [&, caller = std::this_thread::get_id()](Index, int slot) {
        always_the_caller = always_the_caller && std::this_thread::get_id() == caller;
        slots[slot][0] = std::reduce(slots[slot].begin(), slots[slot].end());
      };
      const auto commit = [&](Index, int slot) { sums.push_back(slots[slot][0] / 8); };
      stream::run_pipeline({{Way::side_by_side, fill}, {Way::on_caller, launch}, {Way::in_order, commit}},
                           300, depth, pool);
      Shape expected(300);
      std::iota(expected.begin(), expected.end(), 0);
      CHECK((sums == expected));
      CHECK(always_the_caller);
    }
  }
}

TEST_CASE("three stages work at the same time") {
  sys::ThreadPool pool(3);
  std::latch meeting(3);
  std::atomic<int> met = 0;
  const auto meet_at = [&](Index wanted) {
    return [&, wanted](Index slab, int) {
      if (slab != wanted) return;
      meeting.arrive_and_wait();
      ++met;
    };
  };
  stream::run_pipeline(
      {{Way::in_order, meet_at(2)}, {Way::on_caller, meet_at(1)}, {Way::in_order, meet_at(0)}}, 3, 3, pool);
  CHECK(met.load() == 3);
}

TEST_CASE("a failure ends the pipeline, and no later slab is committed") {
  sys::ThreadPool pool(4);
  Index committed = 0;
  const auto read = [&](Index slab, int) {
    pool.for_each(5, [&](Index piece) {
      if (slab == 20 && piece == 3) throw SystemError("planted");
    });
  };
  const auto commit = [&](Index, int) { ++committed; };
  CHECK_THROWS_AS(stream::run_pipeline({{Way::side_by_side, read}, {Way::in_order, commit}}, 100, 4, pool),
                  SystemError);
  CHECK(committed >= 17);
  CHECK(committed <= 20);
}
