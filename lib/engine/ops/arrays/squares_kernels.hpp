#pragma once

// Sums of squares that neither overflow nor underflow before their root does.
//
// The square of a float always fits a double. The square of a double goes into one of two sums, which travel
// as the parts of a complex number: the real part holds (x * 2^490)^2 for |x| < 1, and the imaginary part
// (x / 2^490)^2 for all others. So roots from 1e-290 to 1e290 keep their digits. See J. L. Blue, "A portable
// Fortran program to find the Euclidean norm of a vector", 1978.

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "crunch/core/scalar.hpp"
#include "crunch/team/launch.hpp"

namespace crunch {

/// What holds a square of a `T`, or a sum of them.
template <class T>
using WideSquare = std::conditional_t<sizeof(Real<T>) == 4, f64, c128>;

namespace detail::squares {

inline constexpr double up = 0x1p490;
inline constexpr double down = 0x1p-490;

CRUNCH_INLINE f64 square_of(f32 x) { return static_cast<f64>(x) * static_cast<f64>(x); }
CRUNCH_INLINE f64 square_of(c64 z) { return square_of(z.re) + square_of(z.im); }

/// NaN counts as large.
CRUNCH_INLINE c128 square_of(f64 x) {
  const bool is_small = std::abs(x) < 1;
  const f64 scaled = x * (is_small ? up : down);
  const f64 square = scaled * scaled;
  return {is_small ? square : 0, is_small ? 0 : square};
}

CRUNCH_INLINE c128 square_of(c128 z) { return square_of(z.re) + square_of(z.im); }

CRUNCH_INLINE f32 root_of(f64 sum, f64 divisor) { return static_cast<f32>(std::sqrt(sum / divisor)); }

CRUNCH_INLINE f64 root_of(c128 sums, f64 divisor) {
  // Beyond this, the large squares wouldn't fit without their scale, and the small ones don't matter.
  constexpr double most_unscaled = 0x1p-80;
  if (sums.im == 0) return std::sqrt(sums.re / divisor) * down;
  if (sums.im < most_unscaled) return std::sqrt((sums.im * up * up + sums.re * down * down) / divisor);
  return std::sqrt(sums.im / divisor) * up;
}

/// Calls `step(i)` for each i below `count`. On a CPU that is a plain loop, which the compiler vectorises.
template <class Step>
struct EachElement {
  static constexpr int max_lanes = on_gpu ? 128 : 1;
  static constexpr int registers = 64;
  static constexpr Index team_elements = on_gpu ? 1024 : 16384;

  Step step;
  Index count;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Step own = step;
    const Index first = lanes.team().rank * team_elements;
    const Index end = first + team_elements < count ? first + team_elements : count;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for (Index i = first + lane.rank; i < end; i += max_lanes) own(i);
    });
  }
};

template <class Step>
void launch_each(const char* label, const ExecutionSpace& space, Index count, const Step& step) {
  using Kernel = EachElement<Step>;
  launch_teams(label, space, {ceil_div(count, Kernel::team_elements), Kernel::max_lanes},
               Kernel{step, count});
}

template <class T>
struct Squaring {
  const T* x;
  WideSquare<T>* out;

  CRUNCH_INLINE void operator()(Index i) const { out[i] = square_of(x[i]); }
};

template <class R>
struct Rooting {
  const WideSquare<R>* sums;
  const f64* divisors;
  R* out;

  CRUNCH_INLINE void operator()(Index i) const { out[i] = root_of(sums[i], divisors[i]); }
};

}  // namespace detail::squares

/// Queues `out[i] = |x[i]|^2`. The results may be added up.
template <class T>
void wide_squares(const ExecutionSpace& space, const T* x, WideSquare<T>* out, Index count) {
  detail::squares::launch_each("crunch::wide_squares", space, count, detail::squares::Squaring<T>{x, out});
}

/// Queues `out[i] = sqrt(sums[i] / divisors[i])`, for sums of `wide_squares`.
template <class R>
void roots_of_squares(const ExecutionSpace& space, const WideSquare<R>* sums, const f64* divisors, R* out,
                      Index count) {
  detail::squares::launch_each("crunch::roots_of_squares", space, count,
                               detail::squares::Rooting<R>{sums, divisors, out});
}

}  // namespace crunch
