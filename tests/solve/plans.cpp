// The planners of the products and the factors, for cards that need not be at hand.

#include <doctest/doctest.h>

#include "crunch/blas/detail/gemv_plan.hpp"
#include "crunch/blas/detail/matmul_block_plan.hpp"
#include "crunch/blas/detail/matmul_plan.hpp"
#include "crunch/solve/cholesky.hpp"
#include "crunch/solve/detail/qr_plan.hpp"
#include "crunch/solve/solve.hpp"
#include "crunch/solve/team_lu.hpp"
#include "team/cards.hpp"

namespace crunch::test {
namespace {

struct Element {
  int real_bytes;
  bool complex;

  [[nodiscard]] int bytes() const { return real_bytes * (complex ? 2 : 1); }
};

/// `fits(machine, element, n)` must hold for every card and type, and every n to beyond the largest scratch.
template <class Fits>
void check_plans(const Fits& fits) {
  for (const Card& card : cards()) {
    for (const Element element : {Element{4, false}, {8, false}, {4, true}, {8, true}}) {
      Index n = 1;
      while (n < 400 && fits(card.machine, element, n)) ++n;
      INFO(std::string(card.name), ", elements of ", element.bytes(), " bytes");
      CHECK(n == 400);
    }
  }
}

template <class Launcher>
bool is_in_scratch(const Launcher& launcher) {
  return launcher.describe().find("in scratch") != std::string::npos;
}

}  // namespace

TEST_CASE("on every card, a plan for a product fits the lanes and the scratch of its kernel") {
  check_plans([](const Machine& machine, Element element, Index n) {
    const GramPlan gram = plan_gram({2048, n, element.real_bytes, element.complex}, machine);
    const Crews crews = plan_matmul({n, n, n}, element.bytes(), machine).crews;
    bool fits = gram.lanes <= max_team_lanes && gram.scratch_bytes <= machine.scratch_bytes &&
                gram.chunk_rows > 0 && crews.lanes() <= Crews::max_lanes &&
                Index{crews.count} * crews.pitch * element.bytes() <= machine.scratch_bytes;
    if (const auto blocks =
            detail::matmul::plan_blocks({401 - n, n, n}, element.real_bytes, element.complex, machine))
      fits =
          fits && blocks->lanes <= blocks->max_lanes && blocks->scratch_bytes <= machine.large_scratch_bytes;
    for (int form = 0; form < 16; ++form) {
      const GemvPlan gemv = plan_gemv(
          {401 - n, n, element.bytes(), form % 2 == 0, form / 2 % 2 == 0, false, GemvPolicy(form / 4)},
          machine);
      fits = fits && gemv.lanes <= gemv_max_lanes && gemv.scratch_bytes <= machine.scratch_bytes;
    }
    return fits;
  });
}

TEST_CASE("on every card, a plan for factors takes large scratch only with the kernel that may have it") {
  check_plans([](const Machine& machine, Element element, Index n) {
    bool fits = true;
    for (const Assume assume : {Assume::general, Assume::positive}) {
      for (const Index columns : {0, 1, 16, 100}) {
        const FactorPlan plan =
            plan_factor(n, assume, columns, element.bytes(), machine.with_large_scratch());
        const Index bytes = plan.matrix_bytes(element.bytes()) + Bids::bytes(plan.crews) + plan.crews.count;
        fits = fits && plan.crews.lanes() <= Crews::max_lanes &&
               bytes <= (plan.large || plan.in_panels ? machine.large_scratch_bytes : machine.scratch_bytes);
      }
    }
    const QrOptions tall{1024, n};
    return fits &&
           plan_qr(tall, element.real_bytes, element.complex, machine).scratch_bytes <=
               machine.scratch_bytes &&
           plan_large_qr(tall, element.real_bytes, element.complex, machine).scratch_bytes <=
               machine.large_scratch_bytes;
  });
}

TEST_CASE("a matrix is factored in scratch if it fits, and leaves room for other teams") {
  CHECK(is_in_scratch(Cholesky<f32>({.n = 146}, t4)));
  CHECK(!is_in_scratch(Cholesky<c64>({.n = 128}, t4)));
  CHECK(is_in_scratch(Cholesky<c64>({.n = 128}, v100)));
  CHECK(!is_in_scratch(Cholesky<c64>({.n = 200}, h100)));
  CHECK(is_in_scratch(Solve<c64>({.n = 90}, v100)));
  CHECK(!is_in_scratch(Solve<c64>({.n = 128}, h100)));
}

}  // namespace crunch::test
