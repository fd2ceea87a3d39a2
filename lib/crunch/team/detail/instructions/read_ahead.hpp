#pragma once

#include "crunch/team/lanes.hpp"

namespace crunch {

/// Has a GPU's second cache fetch the line with `address`.
CRUNCH_INLINE void ask_cache_for([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Has a GPU's second cache fetch what later teams will read, for a launch whose teams go through memory in
/// order.
///
/// A team that loads, computes and stores leaves the memory idle in between, unless its multiprocessor holds
/// many others. With this the memory works all the time, and the loads wait only for the cache. It takes one
/// instruction from Hopper on, and does nothing elsewhere.
class ReadAhead {
 public:
  ReadAhead() = default;

  /// Team t reads about `team_bytes` from `start + t * team_bytes`, except that the teams may jump about
  /// within blocks of `block_bytes`. Nothing past the first `bytes` is touched.
  ReadAhead(const void* start, Index bytes, Index team_bytes, Index block_bytes);

  CRUNCH_INLINE void request([[maybe_unused]] const Lanes& lanes) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    const int team = lanes.team().rank;
    if (team >= teams_) return;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank != 0) return;
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"((first_ + Index{team} * team_bytes_) &
                                                                      ~std::uintptr_t{alignment - 1}),
                   "r"((team_bytes_ + alignment - 1) & -alignment));
    });
#endif
  }

 private:
  static constexpr int alignment = 16;

  [[maybe_unused]] std::uintptr_t first_ = 0;
  [[maybe_unused]] int team_bytes_ = 0;
  [[maybe_unused]] int teams_ = 0;
};

}  // namespace crunch
