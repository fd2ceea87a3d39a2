#include "crunch/fft/plan.hpp"

#include <doctest/doctest.h>

#include "crunch/core/error.hpp"
#include "crunch/fft/mixed_plan.hpp"
#include "transformed.hpp"

namespace crunch::test {
namespace {

std::vector<int> listed(const Radices& radices) { return {radices.begin(), radices.end()}; }

void check_plan(const FftPlan& plan) {
  if (plan.method == FftMethod::four_step) {
    REQUIRE(plan.parts[0].length * plan.parts[1].length == plan.length);
  } else if (plan.parts.empty()) {
    REQUIRE(plan.radices.product(0, plan.radices.count) == plan.length);
  } else {
    REQUIRE(plan.parts[0].length > plan.length);
  }
  for (const FftPlan& part : plan.parts) check_plan(part);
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
