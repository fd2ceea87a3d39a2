#pragma once

// The ways to transform segments. All but the last return null for segments that they don't take.

#include "crunch/fft/detail/tables/tables.hpp"
#include "crunch/spectral/detail/segment_transform.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

/// A CPU's cache is its scratch, and its transform wants many segments at once to fill its SIMD packs. The
/// fused kernels of a GPU have no registers to spare for a slope.
[[nodiscard]] inline bool may_fuse(const SpectralOptions& options, const Machine& machine) {
  return !machine.is_cpu && options.detrend != Detrend::linear;
}

template <class T>
CRUNCH_GPU_CODE SegmentTransformPointer<T> segments_in_registers(const SpectralOptions& options,
                                                                 const Machine& machine);

template <class T>
CRUNCH_GPU_CODE SegmentTransformPointer<T> segments_in_scratch(const SpectralOptions& options,
                                                               const Machine& machine);

template <class T>
CRUNCH_GPU_CODE SegmentTransformPointer<T> segments_by_chirp(const SpectralOptions& options,
                                                             const Machine& machine);

template <class T>
[[nodiscard]] SegmentTransformPointer<T> segments_in_memory(const SpectralOptions& options,
                                                            Index chain_length, const Machine& machine);

/// What the kernels know of the options.
///
/// They subtract a segment's first sample before they take its mean. With a large offset that difference is
/// exact, and the mean is then rounded relative to the spread.
template <class R>
struct Segmenting {
  Index step;
  int segment;
  int bins;
  /// The bins in [1, doubled_end) stand for their mirror images too.
  int doubled_end;
  bool detrend;
  /// Scaled, and padded with zeros to the length of the transform.
  const R* window;

  [[nodiscard]] CRUNCH_INLINE bool doubles(int k) const { return k > 0 && k < doubled_end; }

  template <class T>
  [[nodiscard]] CRUNCH_INLINE T pivot(const T* samples) const {
    return detrend ? *samples : T{};
  }
  template <class T>
  [[nodiscard]] CRUNCH_INLINE T mean(const T& sum) const {
    return detrend ? sum * (Real<T>{1} / static_cast<Real<T>>(segment)) : T{};
  }
};

template <class R>
CRUNCH_INLINE void add_power(R& sum, const Complex<R>& bin) {
  sum = mul_add(bin.re, bin.re, mul_add(bin.im, bin.im, sum));
}

/// Owns the window of a Segmenting.
template <class T>
class Taper {
 public:
  using R = Real<T>;

  /// `gain` is what the transform multiplies bins by. The window has at least `size` weights.
  Taper(const SpectralOptions& options, double gain, Index size = 0)
      : options_(options.with_lazy_window()), gain_(gain), size_(std::max(size, options.length)) {}

  [[nodiscard]] Index bytes() const { return size_ * Index{sizeof(R)}; }

  void reserve(const ExecutionSpace& space) {
    if (window_.size() > 0) return;
    window_ = window_table<R>(space, options_.lazy_window, size_, options_.amplitude_scale() / gain_);
  }

  [[nodiscard]] Segmenting<R> segmenting() const {
    return {options_.step(),
            static_cast<int>(options_.segment()),
            static_cast<int>(options_.bins(is_complex<T>)),
            is_complex<T> ? 0 : static_cast<int>((options_.length + 1) / 2),
            options_.detrend != Detrend::none,
            window_.data()};
  }

 private:
  SpectralOptions options_;
  double gain_;
  Index size_;
  Buffer<R> window_;
};

}  // namespace crunch::detail
