#include "crunch/bins/detail/block_sums.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// Neighbouring terms often have the same bin, and each addition then waits for the one before. So a team
/// takes several blocks or items side by side.
template <class R, class Entry>
struct AddInOrder {
  static constexpr int abreast = 4;
  static constexpr int place_bits = sizeof(Entry) == 4 ? BinPlan::narrow_place_bits : 32;

  struct Task {
    const R* weights;
    const Entry* entries;
    double* sums;
    Index terms;
  };

  BlockSums job;

  [[nodiscard]] Task task(Index number) const {
    const Index first = number / job.step.items * job.block;
    return {static_cast<const R*>(job.step.weights) + number % job.step.items * job.step.terms + first,
            static_cast<const Entry*>(job.step.entries) + first, job.sums + number * job.bins,
            std::min(job.block, job.step.terms - first)};
  }

  CRUNCH_INLINE static void add(const Task& own, Index i) {
    const Entry entry = own.entries[i];
    if (entry != ~Entry{0}) [[likely]]
      own.sums[entry >> place_bits] += own.weights[i];
  }

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index first = Index{lanes.team().rank} * abreast;
    const Index count = std::min<Index>(abreast, job.blocks * job.step.items - first);
    std::fill_n(job.sums + first * job.bins, count * job.bins, 0.0);
    Index done = 0;
    if (count == abreast) {
      const Task tasks[] = {task(first), task(first + 1), task(first + 2), task(first + 3)};
      for (; done < tasks[abreast - 1].terms; ++done) {
        CRUNCH_UNROLL
        for (const Task& own : tasks) add(own, done);
      }
    }
    for (Index number = first; number < first + count; ++number) {
      const Task own = task(number);
      for (Index i = done; i < own.terms; ++i) add(own, i);
    }
  }
};

template <class R, class Entry>
void add_in_order(const ExecutionSpace& space, const BlockSums& job) {
  using Kernel = AddInOrder<R, Entry>;
  launch_teams("crunch::bins::in_order", space,
               {ceil_div(job.blocks * job.step.items, Index{Kernel::abreast})}, Kernel{job});
}

}  // namespace

void sum_blocks_on_cpu(const ExecutionSpace& space, const BinPlan& plan, const BlockSums& job) {
  const auto in = [&]<class R>(R /*zero*/) {
    plan.is_wide() ? add_in_order<R, std::uint64_t>(space, job) : add_in_order<R, std::uint32_t>(space, job);
  };
  job.is_double ? in(f64{}) : in(f32{});
}

}  // namespace crunch::detail
