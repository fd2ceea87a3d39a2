#pragma once

#include "crunch/fft/detail/team/fixed.hpp"
#include "crunch/fft/detail/team/real.hpp"
#include "crunch/spectral/detail/methods.hpp"
#include "crunch/spectral/gpu/line_reduction.hpp"

namespace crunch::detail {

/// A lane's part of a segment, as the points of a FixedPlan's first pass. A real segment is `N` pairs of
/// samples. Walking along, segments are contiguous and aligned for pairs.
template <class T, int N, Walk W>
struct HeldSamples {
  using R = Real<T>;
  using Passes = FixedPasses<R, FixedPlan<R, N, W>>;
  /// The slots of the segment's first half come first.
  static constexpr int half = Passes::held / 2;
  static_assert(Passes::template Sizes<0>::radix == Passes::held);

  T pivot;
  Complex<R> points[Passes::held];

  CRUNCH_INLINE void read(const Worker& lane, const Segmenting<R>& segmenting, const T* start, Index stride) {
    pivot = segmenting.pivot(start);
    read_half<0>(lane, start, stride);
    read_half<1>(lane, start, stride);
  }

  /// For the segment after this one. With the usual overlap, the lane has half of its points already.
  CRUNCH_INLINE void read_next(const Worker& lane, const Segmenting<R>& segmenting, const T* start,
                               Index stride) {
    if (2 * segmenting.step == segmenting.segment) {
      CRUNCH_UNROLL
      for (int slot = 0; slot < half; ++slot) points[slot] = points[slot + half];
    } else {
      read_half<0>(lane, start, stride);
    }
    read_half<1>(lane, start, stride);
    pivot = segmenting.pivot(start);
  }

 private:
  template <int Half>
  CRUNCH_INLINE void read_half(const Worker& lane, const T* start, Index stride) {
    Passes::template for_each_point<0>(lane, [&](int i, int slot) CRUNCH_INLINED {
      if (slot / half == Half) points[slot] = point(start, stride, i);
    });
  }

  CRUNCH_INLINE static Complex<R> point(const T* samples, [[maybe_unused]] Index stride, int i) {
    if constexpr (W == Walk::along) {
      return reinterpret_cast<const Complex<R>*>(samples)[i];
    } else if constexpr (is_complex<T>) {
      return samples[i * stride];
    } else {
      return {samples[i * (2 * stride)], (samples + stride)[i * (2 * stride)]};
    }
  }
};

/// The steps from samples to bins, for segments that stay in the registers of a FixedPlan.
template <class T, int N, Walk W>
class HeldSegments {
 public:
  using R = Real<T>;
  using Plan = FixedPlan<R, N, W>;
  using Passes = FixedPasses<R, Plan>;

  /// The bins of a lane. A real segment has one more than it has points.
  static constexpr int slots = Passes::held + (is_complex<T> ? 0 : 1);
  static constexpr int scratch_bytes = LineReduction<T, Plan>::scratch_bytes;

  CRUNCH_INLINE HeldSegments(const Lanes& lanes, const Segmenting<R>& segmenting, Scratch scratch)
      : lanes_(lanes), segmenting_(segmenting), scratch_(scratch) {}

  CRUNCH_INLINE void take(const Worker& lane, const HeldSamples<T, N, W>& samples) {
    Complex<R> sum{};
    Passes::template for_each_point<0>(lane, [&](int /*i*/, int slot) CRUNCH_INLINED {
      points_[lane][slot] = samples.points[slot] - as_point(samples.pivot);
      sum = sum + points_[lane][slot];
    });
    if constexpr (is_complex<T>) {
      sums().give(lane, sum);
    } else {
      sums().give(lane, sum.re + sum.im);
    }
  }

  CRUNCH_INLINE void detrend_and_window() {
    sums().gather(lanes_);
    lanes_.each([&](const Worker& lane) CRUNCH_INLINED {
      const Complex<R> mean = as_point(segmenting_.mean(sums().total(lane)));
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
    if constexpr (!is_complex<T>) make_real_bins(roots);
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
      if (Passes::position(lane) == 0) body(N / 2, Passes::held, true);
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

  [[nodiscard]] CRUNCH_INLINE LineReduction<T, Plan> sums() const { return LineReduction<T, Plan>(scratch_); }

  CRUNCH_INLINE static Complex<R> as_point(const Complex<R>& value) { return value; }
  CRUNCH_INLINE static Complex<R> as_point(R value) { return {value, value}; }

  /// Calls `body(k, slot)` for the lane's outputs below N / 2. Point k + N / 2 is `half_radix` slots on.
  template <class Body>
  CRUNCH_INLINE static void for_each_lower_point(const Worker& lane, const Body& body) {
    Passes::template for_each_point<Passes::last>(lane, [&](int k, int slot) CRUNCH_INLINED {
      if (slot % Last::radix < half_radix) body(k, slot);
    });
  }

  /// Each lane trades its upper points for the mirror images of its lower ones.
  CRUNCH_INLINE void make_real_bins(const Complex<R>* roots) {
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
        const MirrorPair<R> bins = to_real_bins<R>(slot == 0 ? k : 1, {low, high}, read_only(roots + k));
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
