#pragma once

// Products of small matrices of doubles, which the lanes of a warp hold and compute together. On the host one
// thread plays a whole warp, and adds the terms in the same order.

#include <cstring>

#include "crunch/team/lanes.hpp"

namespace crunch {

/// Whether this build may meet a card whose tensor cores multiply doubles as fast as its lanes do singles.
#if !defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ARCH_AMPERE80) || defined(KOKKOS_ARCH_HOPPER)
inline constexpr bool builds_for_tensor_cores = true;
#else
inline constexpr bool builds_for_tensor_cores = false;
#endif

/// Such cards are the A100 and the H100 with its kin. They also have the most scratch.
[[nodiscard]] constexpr bool has_fast_tensor_cores(const Machine& machine) {
  return builds_for_tensor_cores && !machine.is_cpu && machine.multiprocessor_scratch_bytes >= (160 << 10);
}

/// A lane's place in a fragment: one of 8 lines, which are rows or columns, and one of 4 terms.
struct FragmentPlace {
  int line;
  int term;

  [[nodiscard]] CRUNCH_INLINE int lane() const { return 4 * line + term; }
};

/// One of the warps of a team.
class Warp {
 public:
  CRUNCH_INLINE explicit Warp(const Worker& lane)
      : rank(lane.rank / warp_lanes), count(lane.count / warp_lanes), lane_(lane.rank % warp_lanes) {}

  /// Calls `body(place)` for each of its lanes.
  template <class Body>
  CRUNCH_INLINE void each(const Body& body) const {
    for (int lane = lane_; lane < (CRUNCH_ON_DEVICE ? lane_ + 1 : warp_lanes); ++lane)
      body(FragmentPlace{lane >> 2, lane & 3});
  }

  /// The same, and waits for them all.
  template <class Body>
  CRUNCH_INLINE void phase(const Body& body) const {
    each(body);
#ifdef __CUDA_ARCH__
    __syncwarp();
#endif
  }

  int rank;
  int count;

 private:
  int lane_;
};

/// Calls `body(warp)` for each warp, with no barrier. The team must be whole warps.
template <class Body>
CRUNCH_INLINE void for_each_warp(const Lanes& lanes, const Body& body) {
  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    if (CRUNCH_ON_DEVICE || lane.rank % warp_lanes == 0) body(Warp(lane));
  });
}

/// A value for each lane of a warp.
template <class T>
class Fragment {
 public:
  CRUNCH_INLINE T& operator[](FragmentPlace place) { return values_[CRUNCH_ON_DEVICE ? 0 : place.lane()]; }
  CRUNCH_INLINE const T& operator[](FragmentPlace place) const {
    return values_[CRUNCH_ON_DEVICE ? 0 : place.lane()];
  }

 private:
  T values_[CRUNCH_ON_DEVICE ? 1 : warp_lanes];
};

/// 16 rows by 8 columns of sums. The lane at `place` has the columns `2 * place.term` and the next, in the
/// row `place.line` of the upper and of the lower half.
class TensorSums {
 public:
  /// Adds four terms. The lines of `upper` and `lower` are the rows, and those of `right` the columns.
  CRUNCH_INLINE void add(const Fragment<double>& upper, const Fragment<double>& lower,
                         const Fragment<double>& right) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    auto& own = sums_[{}];
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(own[0][0]), "+d"(own[0][1]), "+d"(own[1][0]), "+d"(own[1][1])
        : "d"(upper[{}]), "d"(lower[{}]), "d"(right[{}]));
#else
    add_half(0, upper, right);
    add_half(1, lower, right);
#endif
  }

  CRUNCH_INLINE double& operator()(FragmentPlace place, int half, int column) {
    return sums_[place][half][column];
  }
  [[nodiscard]] CRUNCH_INLINE double operator()(FragmentPlace place, int half, int column) const {
    return sums_[place][half][column];
  }

 private:
  CRUNCH_INLINE void add_half(int half, const Fragment<double>& left, const Fragment<double>& right) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    auto& own = sums_[{}][half];
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(own[0]), "+d"(own[1])
        : "d"(left[{}]), "d"(right[{}]));
#elif defined(__CUDA_ARCH__)
    // `has_fast_tensor_cores` keeps older cards away.
    __trap();
#else
    for (int row = 0; row < 8; ++row) {
      for (int column = 0; column < 8; ++column) {
        double& sum = sums_[{row, column / 2}][half][column % 2];
        for (int term = 0; term < 4; ++term) sum = mul_add(left[{row, term}], right[{column, term}], sum);
      }
    }
#endif
  }

  Fragment<double[2][2]> sums_{};
};

/// By its sign bit, since arithmetic in double would hold up the tensor cores.
template <std::floating_point R>
CRUNCH_INLINE R negated_if(bool condition, R value) {
  std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t> bits = 0;
  memcpy(&bits, &value, sizeof(R));
  bits ^= decltype(bits){condition} << (8 * sizeof(R) - 1);
  memcpy(&value, &bits, sizeof(R));
  return value;
}

/// Eight lines of four terms of `T`, widened for TensorProduct.
template <class T>
struct TensorFactor {
  Fragment<double> re;
  Fragment<double> im;

  CRUNCH_INLINE void set(FragmentPlace place, const T& value) {
    const auto wide = scalar_cast<c128>(value);
    re[place] = wide.re;
    if constexpr (is_complex<T>) im[place] = wide.im;
  }
};

/// TensorSums of real or complex factors.
template <class T>
class TensorProduct {
 public:
  CRUNCH_INLINE void add(const Warp& warp, const TensorFactor<T>& upper, const TensorFactor<T>& lower,
                         const TensorFactor<T>& right) {
    parts_[0].add(upper.re, lower.re, right.re);
    if constexpr (is_complex<T>) {
      Fragment<double> negative;
      warp.each([&](FragmentPlace place) CRUNCH_INLINED { negative[place] = -right.im[place]; });
      parts_[1].add(upper.re, lower.re, right.im);
      parts_[0].add(upper.im, lower.im, negative);
      parts_[1].add(upper.im, lower.im, right.re);
    }
  }

  [[nodiscard]] CRUNCH_INLINE Wide<T> operator()(FragmentPlace place, int half, int column) const {
    if constexpr (is_complex<T>) {
      return {parts_[0](place, half, column), parts_[1](place, half, column)};
    } else {
      return parts_[0](place, half, column);
    }
  }

 private:
  TensorSums parts_[is_complex<T> ? 2 : 1];
};

/// What each warp of a team keeps from phase to phase.
template <class T, int MaxLanes>
class WarpPrivate {
 public:
  CRUNCH_INLINE T& operator[](const Warp& warp) { return values_[CRUNCH_ON_DEVICE ? 0 : warp.rank]; }

 private:
  T values_[CRUNCH_ON_DEVICE ? 1 : MaxLanes / warp_lanes];
};

}  // namespace crunch
