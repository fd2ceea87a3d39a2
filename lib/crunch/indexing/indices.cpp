#include "crunch/indexing/indices.hpp"

#include "crunch/team/detail/flat_arrays.hpp"
#include "crunch/team/threads.hpp"

namespace crunch {
namespace {

struct CheckIndex {
  IndexRange range;
  const Index* indices;
  Index* places;
  Fault* fault;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const {
    const Index index = indices[at[0]];
    const bool is_good = index >= range.least && index < range.length;
    places[at[0]] = is_good ? index + (index < 0 ? range.length : 0) : 0;
    if (!is_good) fault->note(index);
  }
};

struct ClaimPlace {
  const Index* indices;
  Index first;
  Index held;
  std::uint32_t* writers;

  CRUNCH_INLINE void operator()(const Offsets<1>& at) const {
    const Index index = indices[at[0]];
    if (index >= first && index < first + held)
      atomic_max(writers + (index - first), static_cast<std::uint32_t>(at[0] + 1));
  }
};

#ifndef KOKKOS_ENABLE_CUDA
/// Atomics would make a CPU wait for each miss of its cache. So each team owns some places, and takes all the
/// indices in their order.
struct ClaimInOrder {
  static constexpr int max_lanes = 1;

  ClaimPlace all;
  Index count;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index share = ceil_div(all.held, Index{lanes.team().count});
    const Index begin = all.first + std::min(lanes.team().rank * share, all.held);
    const Index end = std::min(begin + share, all.first + all.held);
    std::uint32_t elsewhere = 0;
    for (Index i = 0; i < count; ++i) {
      const Index index = all.indices[i];
      std::uint32_t* const writer =
          index >= begin && index < end ? all.writers + (index - all.first) : &elsewhere;
      *writer = static_cast<std::uint32_t>(i + 1);
    }
  }
};
#endif

}  // namespace

void check_indices(const ExecutionSpace& space, IndexRange range, const Index* indices, Index* places,
                   Index count, Fault* fault) {
  launch_elementwise("crunch::check_indices", space, coordinates<1>({count}),
                     CheckIndex{range, indices, places, fault});
}

void find_last_writers(const ExecutionSpace& space, const Index* indices, Index count, Index first,
                       Index held, std::uint32_t* writers) {
  if (count > max_writers) throw std::invalid_argument("an assignment takes fewer than 2^32 indices");
  detail::fill_elements("crunch::clear_writers", space, writers, held, 0);
  const ClaimPlace claim{indices, first, held, writers};
#ifdef KOKKOS_ENABLE_CUDA
  launch_elementwise("crunch::find_last_writers", space, coordinates<1>({count}), claim);
#else
  constexpr Index places_worth_a_thread = 1 << 18;
  launch_teams("crunch::find_last_writers", space,
               {std::min<Index>(host_threads(), ceil_div(held, places_worth_a_thread))},
               ClaimInOrder{claim, count});
#endif
}

}  // namespace crunch
