#pragma once

#include "crunch/fft/team_fixed.hpp"
#include "crunch/fft/team_real.hpp"
#include "crunch/spectral/detail/methods.hpp"

namespace crunch::detail {

/// The steps from samples to bins, for segments that stay in the registers of a FixedPlan. A real segment is
/// `N` pairs of samples. Walking along, segments are contiguous and aligned for pairs.
template <class T, int N, Walk W>
class HeldSegments {
 public:
  using R = Real<T>;
  using Plan = FixedPlan<R, N, W>;
  using Passes = FixedPasses<R, Plan>;

  /// The bins of a lane. A real segment has one more than it has points.
  static constexpr int slots = Passes::held + (is_complex<T> ? 0 : 1);
  static constexpr Slot<T> partial_sums{round_up(Plan::scratch_bytes, Scratch::alignment)};
  static constexpr int scratch_bytes = partial_sums.offset + Plan::lanes * sizeof(T);

  CRUNCH_INLINE HeldSegments(const Lanes& lanes, const Segmenting<R>& segmenting, Scratch scratch)
      : lanes_(lanes), segmenting_(segmenting), scratch_(scratch) {}

  /// Reads the segment of each lane's line, which begins at `start(lane)`.
  template <class Start>
  CRUNCH_INLINE void load(const Start& start, Index stride) {
    T* const sums = scratch_[Slot<T>{partial_sums.offset}];
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      const T* const samples = start(lane);
      const Complex<R> pivot = as_point(segmenting_.pivot(samples));
      Complex<R> sum{};
      Passes::template for_each_point<0>(lane, [&](int i, int slot) CRUNCH_INLINED {
        points_[lane][slot] = point(samples, stride, i) - pivot;
        sum = sum + points_[lane][slot];
      });
      if constexpr (is_complex<T>) {
        sums[lane.rank] = sum;
      } else {
        sums[lane.rank] = sum.re + sum.im;
      }
    });
  }

  CRUNCH_INLINE void detrend_and_window() {
    constexpr int shares = line_lanes <= 16 ? line_lanes : 8;
    T* const sums = scratch_[Slot<T>{partial_sums.offset}];
    if constexpr (shares < line_lanes) {
      lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
        if (position(lane) < shares) sums[lane.rank] = add<line_lanes / shares, shares>(sums + lane.rank);
      });
    }
    lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
      const T* const first = sums + lane.rank - position(lane) * columns;
      const Complex<R> mean = as_point(segmenting_.mean(add<shares, 1>(first)));
      Passes::template for_each_point<0>(lane, [&](int i, int slot) CRUNCH_INLINED {
        const Complex<R> value = points_[lane][slot] - mean;
        const Complex<R> weight =
            as_point(read_only(reinterpret_cast<const Weight*>(segmenting_.window) + i));
        points_[lane][slot] = {value.re * weight.re, value.im * weight.im};
      });
    });
  }

  /// `roots` are those of a RealPlan. Real segments yield twice their bins.
  CRUNCH_INLINE void transform(const Plan& plan, [[maybe_unused]] const Complex<R>* roots) {
    Passes::run(lanes_, plan, points_, scratch_);
    if constexpr (!is_complex<T>) untangle_pairs(roots);
  }

  /// Calls `body(k, slot, doubled)` for the bins that `lane` holds after `transform`.
  template <class Body>
  CRUNCH_INLINE static void for_each_bin(const Worker& lane, const Body& body) {
    if constexpr (is_complex<T>) {
      Passes::template for_each_point<Passes::last>(
          lane, [&](int k, int slot) CRUNCH_INLINED { body(k, slot, false); });
    } else {
      for_each_lower_point(lane, [&](int k, int slot) CRUNCH_INLINED {
        body(k, slot, k > 0);
        body(N - k, slot + half_radix, k > 0);
      });
      if (position(lane) == 0) body(N / 2, Passes::held, true);
    }
  }

  [[nodiscard]] CRUNCH_INLINE Complex<R> bin(const Worker& lane, int slot) {
    return slot < Passes::held ? points_[lane][std::min(slot, Passes::held - 1)] : middle_[lane];
  }

 private:
  using Weight = std::conditional_t<is_complex<T>, R, Complex<R>>;
  using Last = typename Passes::template Sizes<Passes::last>;
  static constexpr int columns = Passes::columns;
  static constexpr int line_lanes = Passes::lanes_per_line;
  static constexpr int half_radix = Last::radix / 2;

  CRUNCH_INLINE static int position(const Worker& lane) {
    return lane.rank / Passes::columns % Passes::lanes_per_line;
  }

  CRUNCH_INLINE static Complex<R> as_point(const Complex<R>& value) { return value; }
  CRUNCH_INLINE static Complex<R> as_point(R value) { return {value, value}; }

  CRUNCH_INLINE static Complex<R> point(const T* samples, [[maybe_unused]] Index stride, int i) {
    if constexpr (W == Walk::along) {
      return reinterpret_cast<const Complex<R>*>(samples)[i];
    } else if constexpr (is_complex<T>) {
      return samples[i * stride];
    } else {
      return {samples[i * (2 * stride)], (samples + stride)[i * (2 * stride)]};
    }
  }

  /// Adds the sums of `Count` lanes of a line, whose positions are `Step` apart.
  template <int Count, int Step>
  CRUNCH_INLINE static T add(const T* sums) {
    if constexpr (Count == 1) {
      return *sums;
    } else {
      return add<Count / 2, 2 * Step>(sums) + add<Count / 2, 2 * Step>(sums + Step * columns);
    }
  }

  /// Calls `body(k, slot)` for the lane's outputs below N / 2. Point k + N / 2 is `half_radix` slots on.
  template <class Body>
  CRUNCH_INLINE static void for_each_lower_point(const Worker& lane, const Body& body) {
    Passes::template for_each_point<Passes::last>(lane, [&](int k, int slot) CRUNCH_INLINED {
      if (slot % Last::radix < half_radix) body(k, slot);
    });
  }

  /// Each lane trades its upper points for the mirror images of its lower ones.
  CRUNCH_INLINE void untangle_pairs(const Complex<R>* roots) {
    constexpr int pitch = N / 2 + (line_lanes * columns < 16 ? line_lanes : 0);
    static_assert(Plan::lines * pitch * sizeof(Complex<R>) <= Plan::scratch_bytes);
    const auto upper_half = [&](const Worker& lane) CRUNCH_INLINED {
      return scratch_[Slot<Complex<R>>{}] + Passes::group(lane) * pitch * columns + Passes::column(lane);
    };
    lanes_.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_lower_point(lane, [&](int k, int slot) CRUNCH_INLINED {
        upper_half(lane)[k * columns] = points_[lane][slot + half_radix];
      });
      middle_[lane] = conj(points_[lane][half_radix]) * R{2};
    });
    lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
      for_each_lower_point(lane, [&](int k, int slot) CRUNCH_INLINED {
        const Complex<R> low = points_[lane][slot];
        const Complex<R> high = slot == 0 && k == 0 ? low : upper_half(lane)[(N / 2 - k) * columns];
        const MirrorPair<R> bins = untangle<R>({low, high}, read_only(roots + k));
        points_[lane][slot] = bins.low;
        points_[lane][slot + half_radix] = bins.high;
      });
    });
  }

  const Lanes& lanes_;
  const Segmenting<R>& segmenting_;
  Scratch scratch_;
  typename Passes::Points points_{};
  /// Bin N / 2, in the first lane of a line.
  Private<Complex<R>, Plan::lanes> middle_{};
};

}  // namespace crunch::detail
