#pragma once

// Crews that each lie within a warp. They exchange values by shuffles, and never wait for another warp.

#include <cstdint>
#include <cstring>

#include "crunch/team/crews.hpp"

namespace crunch {

/// As CrewLanes, for crews of any size up to a warp. A warp holds as many as fit, and its other lanes idle.
class WarpCrews {
 public:
  static constexpr int max_lanes = 2 * warp_lanes;

  /// `crews.count` must be a multiple of the number that a warp holds.
  [[nodiscard]] static Launch launch(const Crews& crews, int items, int scratch_bytes,
                                     const Machine& machine) {
    const int warps = crews.count / (warp_lanes / crews.size.value());
    return {ceil_div(items, crews.count), warps * warp_lanes, scratch_bytes, machine.lane_order};
  }

  /// Calls `body(crews)`, in a launch with one crew to each of `items`.
  template <class Body>
  CRUNCH_INLINE static void run(const Lanes& lanes, const Crews& crews, int items, const Body& body) {
    WarpCrews own(lanes, crews, items);
#ifdef __CUDA_ARCH__
    lanes.each([&](const Worker& lane) CRUNCH_INLINED { own.seat_ = own.seat_of(lane.rank); });
    own.busy_lanes_ = __ballot_sync(~0U, own.seat_.is_busy);
    if (!own.seat_.is_busy) return;
    own.find_partners();
#endif
    body(own);
  }

  [[nodiscard]] CRUNCH_INLINE int item(int crew) const { return first_ + crew; }

  template <class Body>
  CRUNCH_INLINE void each(const Body& body) const {
#ifdef __CUDA_ARCH__
    body(seat_.crew, Worker{seat_.rank, size_.value()});
#else
    lanes_.each([&](const Worker& lane) {
      const Seat seat = seat_of(lane.rank);
      if (seat.is_busy) body(seat.crew, Worker{seat.rank, size_.value()});
    });
#endif
  }

  template <class Body>
  CRUNCH_INLINE void phase(const Body& body) const {
    each(body);
#ifdef __CUDA_ARCH__
    __syncwarp(busy_lanes_);
#endif
  }

  /// Calls `take(crew, lane, value)` with what `give(crew, lane)` returns on the crew's lane `rank`.
  template <class Give, class Take>
  CRUNCH_INLINE void broadcast(int rank, const Give& give, const Take& take) const {
#ifdef __CUDA_ARCH__
    each([&](int crew, const Worker& lane)
             CRUNCH_INLINED { take(crew, lane, from(seat_.corner + rank, give(crew, lane))); });
#else
    decltype(give(0, Worker{})) given[max_lanes] = {};
    each([&](int crew, const Worker& lane) {
      if (lane.rank == rank) given[crew] = give(crew, lane);
    });
    each([&](int crew, const Worker& lane) { take(crew, lane, given[crew]); });
#endif
  }

  /// The same with the largest that any lane of the crew gives. None may give NaN.
  template <class Give, class Take>
  CRUNCH_INLINE void largest(const Give& give, const Take& take) const {
#ifdef __CUDA_ARCH__
    each([&](int crew, const Worker& lane)
             CRUNCH_INLINED { take(crew, lane, largest_of(give(crew, lane))); });
#else
    decltype(give(0, Worker{})) given[max_lanes] = {};
    each([&](int crew, const Worker& lane) { given[crew * lane.count + lane.rank] = give(crew, lane); });
    each([&](int crew, const Worker& lane) {
      const auto* const own = given + crew * lane.count;
      take(crew, lane, *std::max_element(own, own + lane.count));
    });
#endif
  }

 private:
  /// The bits of a place in a warp.
  static constexpr int steps = 5;

  struct Seat {
    int crew = 0;
    int rank = 0;
    /// Of the crew's first lane, in its warp.
    int corner = 0;
    bool is_busy = false;
  };

  CRUNCH_INLINE WarpCrews(const Lanes& lanes, const Crews& crews, int items)
      : lanes_(lanes),
        size_(crews.size),
        first_(lanes.team().rank * crews.count),
        busy_(std::min(crews.count, items - first_)) {}

  [[nodiscard]] CRUNCH_INLINE Seat seat_of(int lane) const {
    const int per_warp = size_.divide(warp_lanes).quotient;
    const Division place = size_.divide(lane % warp_lanes);
    const int crew = lane / warp_lanes * per_warp + place.quotient;
    return {crew, place.remainder, place.quotient * size_.value(), place.quotient < per_warp && crew < busy_};
  }

#ifdef __CUDA_ARCH__
  template <class T>
  [[nodiscard]] __device__ T from(int place, T value) const {
    std::uint32_t words[sizeof(T) / 4];
    memcpy(words, &value, sizeof(T));
    CRUNCH_UNROLL
    for (std::uint32_t& word : words) word = __shfl_sync(busy_lanes_, word, place);
    memcpy(&value, words, sizeof(T));
    return value;
  }

  /// The lanes stand in a ring, and each step of `largest` doubles the stretch that one knows. Overlaps do no
  /// harm.
  __device__ void find_partners() {
    const int size = size_.value();
    CRUNCH_UNROLL
    for (int step = 0; step < steps; ++step) {
      const int next = seat_.rank + std::min(1 << step, size);
      partners_ |= (seat_.corner + (next < size ? next : next - size)) << steps * step;
    }
    partners_ = opaque(partners_);
  }

  template <class T>
  [[nodiscard]] __device__ T largest_of(T value) const {
    const int size = size_.value();
#if __CUDA_ARCH__ >= 800
    if constexpr (std::is_same_v<T, std::uint32_t>) {
      if (size > warp_lanes / 2) return __reduce_max_sync(busy_lanes_, value);
    }
#endif
    CRUNCH_UNROLL
    for (int step = 0; step < steps; ++step) {
      if (step > 1 && size <= 1 << step) break;
      // A shuffle ignores the higher bits.
      value = std::max(value, from(partners_ >> steps * step, value));
    }
    return value;
  }
#endif

  const Lanes& lanes_;
  Divisor size_;
  int first_;
  int busy_;
  [[maybe_unused]] Seat seat_;
  [[maybe_unused]] std::uint32_t busy_lanes_ = 0;
  /// A place for each step, side by side.
  [[maybe_unused]] int partners_ = 0;
};

/// A value that each lane of WarpCrews keeps from phase to phase.
template <class T>
class CrewPrivate {
 public:
  CRUNCH_INLINE T& operator()(int crew, const Worker& lane) {
    return values_[Worker{crew * lane.count + lane.rank}];
  }

 private:
  Private<T, WarpCrews::max_lanes> values_;
};

}  // namespace crunch
