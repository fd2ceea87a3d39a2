#include "crunch/fft/detail/plans/plan.hpp"

#include <doctest/doctest.h>

#include "crunch/core/error.hpp"
#include "crunch/fft/detail/plans/mixed_plan.hpp"
#include "crunch/fft/detail/tables/tables.hpp"
#include "team/cards.hpp"
#include "transformed.hpp"

namespace crunch::test {
namespace {

std::vector<int> listed(const Radices& radices) { return {radices.begin(), radices.end()}; }

void check_plan(const FftPlan& plan) {
  if (plan.method == FftMethod::four_step) {
    REQUIRE(plan.parts[0].length * plan.parts[1].length == plan.length);
  } else if (plan.parts.empty()) {
    REQUIRE(plan.radices.product(0, plan.radices.count) == plan.length);
  } else if (plan.method == FftMethod::long_bluestein) {
    REQUIRE(plan.radices[0] * plan.parts[0].length >= 2 * plan.length);
  } else {
    REQUIRE(plan.parts[0].length > plan.length);
  }
  for (const FftPlan& part : plan.parts) check_plan(part);
}

/// Returns the plans in the tree that take more than the ordinary scratch.
int check_fit(const FftPlan& plan, int point_bytes, const Machine& machine) {
  int large = 0;
  for (const FftPlan& part : plan.parts) large += check_fit(part, point_bytes, machine);
  if (plan.method != FftMethod::mixed) return large;
  for (const Walk walk : {Walk::along, Walk::across}) {
    const MixedShape shape = large_mixed_shape({plan.radices, point_bytes, walk}, machine);
    REQUIRE(shape.lines >= 1);
    REQUIRE(shape.scratch_bytes <= machine.large_scratch_bytes);
    REQUIRE(shape.lanes >= warp_lanes);
    REQUIRE(shape.lanes <= max_team_lanes);
    large += shape.scratch_bytes > machine.scratch_bytes ? 1 : 0;
  }
  return large;
}

}  // namespace

TEST_CASE("lengths are cut into the fewest and most even passes") {
  CHECK(listed(factorise(4096)) == std::vector{16, 16, 16});
  CHECK(listed(factorise(1024)) == std::vector{16, 8, 8});
  CHECK(listed(factorise(1001)) == std::vector{13, 11, 7});
  CHECK(listed(factorise(368)) == std::vector{16, 23});
  CHECK(listed(mixed_radices(3999)) == std::vector{31, 3, 43});
  CHECK(mixed_radices(17 * 17 * 17).count == 0);
}

TEST_CASE("the planner picks the method that suits the length") {
  const auto method = [](Index length) { return plan_fft(length, 8, Machine{}).method; };
  CHECK(method(4096) == FftMethod::fixed);
  CHECK(method(372) == FftMethod::mixed);
  CHECK(method(1279) == FftMethod::bluestein);
  CHECK(method(1 << 20) == FftMethod::four_step);
  CHECK(method(51187 * 2 + 23) == FftMethod::long_bluestein);
}

TEST_CASE("every length up to the limit has a plan, with work space in proportion") {
  Random random(10);
  for (int trial = 0; trial < 200; ++trial) {
    const Index length = trial == 0 ? max_fft_length : random.log_between(1, max_fft_length);
    for (const Machine& machine : machines()) {
      const FftPlan plan = plan_fft(length, trial % 2 == 0 ? 8 : 16, machine);
      check_plan(plan);
      CHECK(2 * plan.work_points() <= 5 * length);
    }
  }
}

TEST_CASE("on every card, a plan fits the scratch and the lanes that its kernel may have") {
  for (const Card& card : cards()) {
    int large = 0;
    for (Index length = 25; length <= 30000; length += length < 8000 ? 25 : 500) {
      for (const int point_bytes : {8, 16}) {
        INFO(card.name, ", length ", length, ", ", point_bytes, " bytes");
        large += check_fit(plan_fft(length, point_bytes, card.machine.with_large_scratch()), point_bytes,
                           card.machine);
      }
    }
    CHECK(large > 0);
    CHECK(plan_fft(3600, 16, card.machine).method == FftMethod::four_step);
    CHECK(plan_fft(3600, 16, card.machine.with_large_scratch()).method == FftMethod::mixed);
  }
}

TEST_CASE_TEMPLATE("a twiddle has the bits of its exact root, rounded", R, float, double) {
  for (const int radix : {2, 7, 16}) {
    for (const int span : {1, 12, 313, 4096}) {
      std::vector<Complex<R>> table;
      std::vector<Complex<R>> exact;
      append_twiddles(table, radix, span);
      for (Index i = span; i < Index{radix} * span; ++i)
        exact.push_back(unit_root(i / span * (i % span), Index{radix} * span).rounded<R>());
      CHECK(same_bits(table, exact));
    }
  }
}

TEST_CASE("large scratch goes to long lines and to whole sectors, and short lines do without") {
  const auto shape = [](int length, Walk walk, const Machine& machine) {
    return large_mixed_shape({mixed_radices(length), 8, walk}, machine);
  };
  CHECK(shape(2000, Walk::along, h100).scratch_bytes <= h100.scratch_bytes);
  CHECK(shape(2000, Walk::across, h100).lines == 8);
  CHECK(shape(2000, Walk::across, t4).lines == 4);
  CHECK(shape(7000, Walk::along, h100).lines == 1);
  CHECK(plan_fft(6000, 16, h100.with_large_scratch()).method == FftMethod::mixed);
  CHECK(plan_fft(6000, 16, v100.with_large_scratch()).method == FftMethod::four_step);
}

TEST_CASE("no length of one kernel is padded to itself") {
  for (const Machine& machine : {this_machine(), Machine{.scratch_bytes = 16000}}) {
    for (Index length = 256; length <= 8192; length += 256) {
      for (const int point_bytes : {8, 16}) check_plan(plan_fft(length, point_bytes, machine));
    }
  }
}

TEST_CASE("a transform without points, or past the limit, is refused") {
  CHECK_THROWS_AS((void)fft_result_shape({4, 0}, {.axes = {1}}), InputError);
  CHECK_THROWS_AS((void)fft_result_shape({4, 1}, {Transform::irfft, {1}}), InputError);
  CHECK_THROWS_AS((void)fft_result_shape({max_fft_length + 1}, {.axes = {0}}), InputError);
  CHECK(transformed<c64>(std::vector<c64>{}, {0, 64}, {.axes = {1}}, this_machine()).empty());
}

}  // namespace crunch::test
