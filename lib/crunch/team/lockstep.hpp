#pragma once

// A crew whose lanes all run the same code, as the threads of a Kokkos team do: what stands outside
// `for_each` is computed by every lane alike. That suits iterations, whose course depends on the data.
//
// The crews of a warp must reach the same barriers, sums and votes. So a loop runs while `any` of them has
// work, and the others idle through it. On the host one thread plays each crew alone, lane by lane, and
// adds in the same order.

#include <cstring>

#include "crunch/team/crews.hpp"
#include "crunch/team/detail/reduction.hpp"

namespace crunch {

/// A crew of `Size` lanes, or if that is zero of a number that is chosen at run time: a power of two up to a
/// warp, or a whole team of whole warps.
template <int Size = 0>
class Lockstep {
 public:
  Lockstep() = default;
  CRUNCH_INLINE Lockstep(const Worker& lane, LaneOrder order)
      : rank_(lane.rank), size_(lane.count), order_(order) {}

  [[nodiscard]] CRUNCH_INLINE int size() const { return Size > 0 ? Size : size_; }

  /// Calls `body(i)` on one lane, for each i from `begin` to before `end`.
  template <class Body>
  CRUNCH_INLINE void for_each(int begin, int end, const Body& body) const {
    each_lane([&](int rank) CRUNCH_INLINED {
      CRUNCH_ROLLED
      for (int i = begin + rank; i < end; i += size()) body(i);
    });
  }

  /// Calls `put(i, value(i))` in the same way. No value may depend on what is put at another i: a lane begins
  /// several before it puts any, since the compiler can't move a load past a store to the same memory.
  template <class Value, class Put>
  CRUNCH_INLINE void assign(int begin, int end, const Value& value, const Put& put) const {
    each_lane([&](int rank) CRUNCH_INLINED {
      int i = begin + rank;
#if CRUNCH_ON_DEVICE
      CRUNCH_ROLLED
      for (; i + 3 * size() < end; i += 4 * size()) {
        const decltype(value(i)) values[] = {value(i), value(i + size()), value(i + 2 * size()),
                                             value(i + 3 * size())};
        CRUNCH_UNROLL
        for (int k = 0; k < 4; ++k) put(i + k * size(), values[k]);
      }
#endif
      CRUNCH_ROLLED
      for (; i < end; i += size()) put(i, value(i));
    });
  }

  /// Sets `to[i] = value(i)`.
  template <class T, class Value>
  CRUNCH_INLINE void fill(T* to, int begin, int end, const Value& value) const {
    assign(begin, end, value, [&](int i, const T& element) CRUNCH_INLINED { to[i] = element; });
  }

  /// Calls `body()` on the first lane.
  template <class Body>
  CRUNCH_INLINE void single(const Body& body) const {
    if (!CRUNCH_ON_DEVICE || rank_ == 0) body();
  }

  /// Divides the crew into groups of `width` lanes, a power of two up to a warp, and calls `body(group, j)`
  /// on one group for each j. A group is a crew without a barrier. `body` may touch memory only through it.
  template <class Body>
  CRUNCH_INLINE void for_each_group(int width, int begin, int end, const Body& body) const {
    if constexpr (Size != 1) {
      if (width > 1) return for_each_wide_group(width, begin, end, body);
    }
    for_each(begin, end, [&](int j) CRUNCH_INLINED { body(Lockstep<1>(), j); });
  }

  /// For every lane: zero, after `total = step(i, total)` for each i. Parts are joined by `Combine`.
  template <class T, class Combine = Sum, class Step>
  [[nodiscard]] CRUNCH_INLINE T reduce(int begin, int end, const Step& step) const {
    // Each warp of a large crew takes all the terms, which costs less than two barriers.
    const int width = std::min(size(), int{warp_lanes});
    const auto part_of = [&](int rank) CRUNCH_INLINED {
      // A long sum is taken in blocks, or the rounding errors of equal terms would add up.
      constexpr int block = 64;
      T total{};
      CRUNCH_ROLLED
      for (int i = begin + rank; i < end;) {
        const int stop = std::min(end, i + block * width);
        T even{};
        T odd{};
        CRUNCH_ROLLED
        for (; i + 3 * width < stop; i += 4 * width) {
          even = step(i + 2 * width, step(i, even));
          odd = step(i + 3 * width, step(i + width, odd));
        }
        CRUNCH_ROLLED
        for (; i < stop; i += width) even = step(i, even);
        total = Combine{}(total, Combine{}(even, odd));
      }
      return total;
    };
    if constexpr (Size == 1) {
      return part_of(0);
    } else {
      return by_halves<T, Combine>(width, part_of);
    }
  }

  /// Whether any crew of the warp says so. All lanes of a crew must say the same.
  [[nodiscard]] CRUNCH_INLINE bool any(bool says) const {
#ifdef __CUDA_ARCH__
    if constexpr (Size != 1) return __any_sync(~0U, says);
#endif
    return says;
  }

  CRUNCH_INLINE void barrier() const {
#ifdef __CUDA_ARCH__
    if constexpr (Size != 1) size() > warp_lanes ? __syncthreads() : __syncwarp();
#endif
  }

 private:
  template <class Body>
  CRUNCH_INLINE void each_lane(const Body& body) const {
    if constexpr (CRUNCH_ON_DEVICE || Size == 1) {
      body(Size == 1 ? 0 : rank_);
    } else {
      for (int turn = 0; turn < size(); ++turn) body(order_ == LaneOrder::forward ? turn : size() - 1 - turn);
    }
  }

  template <class Body>
  CRUNCH_INLINE void for_each_wide_group(int width, int begin, int end, const Body& body) const {
#ifdef __CUDA_ARCH__
    // A group without work joins the shuffles of its warp, with ranks that lie beyond every range.
    constexpr int beyond = 1 << 30;
    const int shift = __ffs(width) - 1;
    const int first_of_warp = (rank_ & -warp_lanes) >> shift;
    CRUNCH_ROLLED
    for (int first = begin; first + first_of_warp < end; first += size() >> shift) {
      const int j = first + (rank_ >> shift);
      body(Lockstep<>({j < end ? rank_ & (width - 1) : beyond, width}, order_), j);
    }
#else
    for (int j = begin; j < end; ++j)
      body(Lockstep<>({0, width}, order_), order_ == LaneOrder::forward ? j : begin + end - 1 - j);
#endif
  }

  template <class T, class Combine, class Part>
  [[nodiscard]] CRUNCH_INLINE T by_halves(int width, const Part& part_of) const {
#ifdef __CUDA_ARCH__
    T total = part_of(size() > warp_lanes ? rank_ % warp_lanes : rank_);
    CRUNCH_UNROLL
    for (int half = warp_lanes / 2; half > 0; half /= 2) {
      if (half >= width) continue;
      std::uint32_t words[sizeof(T) / 4];
      memcpy(words, &total, sizeof(T));
      CRUNCH_UNROLL
      for (std::uint32_t& word : words) word = __shfl_xor_sync(~0U, word, half);
      T other;
      memcpy(&other, words, sizeof(T));
      total = Combine{}(total, other);
    }
    return total;
#else
    T parts[warp_lanes] = {};
    for (int rank = 0; rank < width; ++rank) parts[rank] = part_of(rank);
    for (int half = width / 2; half > 0; half /= 2) {
      for (int rank = 0; rank < half; ++rank) parts[rank] = Combine{}(parts[rank], parts[rank + half]);
    }
    return parts[0];
#endif
  }

  int rank_ = 0;
  int size_ = 1;
  LaneOrder order_ = LaneOrder::forward;
};

/// One lane that works alone.
using Solo = Lockstep<1>;

/// Calls `body(crew, number)` for each of the team's `crews`, which together must fill whole warps.
template <class Body>
CRUNCH_INLINE void for_each_crew(const Lanes& lanes, const Crews& crews, LaneOrder order, const Body& body) {
  lanes.each([&](const Worker& lane) CRUNCH_INLINED {
    const Division place = crews.size.divide(lane.rank);
    if (CRUNCH_ON_DEVICE || place.remainder == 0)
      body(Lockstep<>({place.remainder, crews.size.value()}, order), place.quotient);
  });
}

}  // namespace crunch
