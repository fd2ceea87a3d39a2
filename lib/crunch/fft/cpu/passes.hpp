#pragma once

// The passes of a MixedPlan on SIMD packs, which all the transforms of a CPU share.

#include <bit>

#include "crunch/fft/detail/plans/mixed_plan.hpp"
#include "crunch/team/cpu/pack.hpp"
#include "crunch/team/lanes.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::detail {

template <class R>
using PackPoint = Complex<Pack<R>>;

/// Walks through the memory that a team will read and write next, and asks for it. A core can wait for only a
/// few cache lines at once, so they must come while it computes.
class Lookahead {
 public:
  /// It begins `lead` bytes after `start`, and goes on by `step` bytes. Its places need not exist.
  class Walk {
   public:
    Walk() = default;
    Walk(const void* start, Index lead, Index step)
        : place_(reinterpret_cast<std::uintptr_t>(start) + lead), step_(step) {}

    CRUNCH_INLINE void move(Index bytes) { place_ += bytes; }
    CRUNCH_INLINE void advance() {
      __builtin_prefetch(std::bit_cast<const void*>(place_), 0, 2);
      move(step_);
    }

   private:
    std::uintptr_t place_ = 0;
    Index step_ = 0;
  };

  Lookahead() = default;
  Lookahead(const Walk& in, const Walk& out) : in_(in), out_(out) {}

  [[nodiscard]] Lookahead moved_by(Index in_bytes, Index out_bytes) const {
    Lookahead moved = *this;
    moved.in_.move(in_bytes);
    moved.out_.move(out_bytes);
    return moved;
  }

  CRUNCH_INLINE void advance() {
    in_.advance();
    out_.advance();
  }

 private:
  Walk in_;
  Walk out_;
};

/// Transforms `points` in place, each element of the packs by itself. `ahead` advances twice for each point.
template <class R>
void pack_fft(const Lanes& lanes, const MixedPlan<R>& plan, PackPoint<R>* points, Scratch scratch,
              Lookahead& ahead);

}  // namespace crunch::detail
