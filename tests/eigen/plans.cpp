#include <doctest/doctest.h>

#include "crunch/eigen/detail/plan.hpp"
#include "team/cards.hpp"

namespace crunch::test {
namespace {

bool suits(const EigenPlan& plan, Type type, const Machine& machine) {
  const int size = plan.crews.size.value();
  const bool is_regular =
      size > warp_lanes ? plan.crews.count == 1 : std::has_single_bit(static_cast<unsigned>(size));
  return is_regular && plan.crews.lanes() % warp_lanes == 0 && plan.crews.lanes() <= max_team_lanes &&
         size % plan.width == 0 &&
         plan.scratch_bytes(static_cast<int>(type.bytes())) <= machine.scratch_bytes;
}

}  // namespace

TEST_CASE("a decomposition's crews fill whole warps, and fit the scratch of every card") {
  for (const Card& card : cards()) {
    const Machine machine = card.machine.with_large_scratch();
    for (const Type type : all_types) {
      for (Index n = 1; n <= largest_gpu_order; n += 1 + n / 16) {
        INFO(card.name, ", ", type.name(), ", order ", n);
        CHECK(suits(plan_eigh(n, true, type, machine), type, machine));
        for (const Index rows : {n, 3 * n + 1, 40 * n}) {
          CHECK(suits(plan_svd(rows, n, true, type, machine), type, machine));
          if (const auto plan = plan_lstsq(rows, n, 2, type, machine)) CHECK(suits(*plan, type, machine));
        }
      }
    }
  }
}

TEST_CASE("a plan that overlaps has a lane for each row beside its first warp") {
  for (Index n = 1; n <= largest_gpu_order; ++n) {
    const EigenPlan plan = plan_eigh(n, true, {}, h100.with_large_scratch());
    CHECK((!plan.overlaps || plan.crews.size.value() >= n + warp_lanes));
  }
}

TEST_CASE("LAPACK takes what is too large for a team") {
  CHECK(plan_eigh(largest_gpu_order, true, {}, h100).method == EigenPlan::Method::memory);
  CHECK(plan_eigh(largest_gpu_order + 1, true, {}, h100).method == EigenPlan::Method::lapack);
  CHECK(plan_svd(100000, 3, true, {}, h100).method == EigenPlan::Method::lapack);
}

}  // namespace crunch::test
