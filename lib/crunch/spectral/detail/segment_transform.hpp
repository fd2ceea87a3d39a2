#pragma once

// What all spectra share: detrend, window and transform segments, then sum their power or keep their bins.

#include <memory>
#include <numbers>
#include <string>

#include "crunch/core/strided.hpp"
#include "crunch/spectral/options.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// Work comes as chains: runs of successive segments of one recording, which one set of lanes takes in turn.
/// A chain's offsets are those of its first sample and of its result, and the number of its first segment.
enum ChainOffset { chain_input, chain_output, chain_start };
using ChainAt = Offsets<3>;

template <class T>
struct Chains {
  const T* samples;
  Index stride;
  /// The segments in a whole chain, and in all chains of a recording.
  int length;
  Index segments;

  [[nodiscard]] CRUNCH_INLINE int length_at(const ChainAt& at) const {
    return static_cast<int>(std::min(Index{length}, segments - at[chain_start]));
  }
};

/// The chains of recordings `x`, numbered in the memory `order` of their samples or of their results.
/// `out_strides` has one stride for each batch axis, and then one from chain to chain.
template <class T>
[[nodiscard]] BatchAxes<3> chain_axes(const Strided<const T>& x, Index step, const Chains<T>& chains,
                                      const Shape& out_strides, ChainOffset order = chain_input) {
  Shape shape = x.shape;
  Shape in_strides = x.strides;
  Shape starts(shape.size(), 0);
  shape.back() = ceil_div(chains.segments, chains.length);
  in_strides.back() *= step * chains.length;
  starts.back() = chains.length;
  return BatchAxes<3>(shape, {in_strides, out_strides, starts})
      .follow(order == chain_input ? in_strides : out_strides);
}

/// Takes the summed power of a chain: into `sums` if there are more chains to add, or else into `out`.
/// A bin of a real signal is `doubled`, for the side that is left out, unless it is its own mirror image.
template <class R>
struct PowerSink {
  double* sums;
  R* out;
  Index stride;
  R factor;

  CRUNCH_INLINE void operator()(Index offset, int k, R power, bool doubled) const {
    if (doubled) power *= 2;
    if (sums != nullptr) {
      sums[offset + k] = power;
    } else {
      out[offset + k * stride] = power * factor;
    }
  }
};

/// Takes the bins of chains of `segments_per_line` segments, scaled so that their products are cross spectra.
template <class R>
struct BinSink {
  Complex<R>* out;
  Index stride;
  Index segment_stride;
  /// For a bin that stands for its mirror image too.
  R doubling = std::numbers::sqrt2_v<R>;

  CRUNCH_INLINE void operator()(Index offset, int k, const Complex<R>& bin, bool doubled) const {
    out[offset + k * stride] = bin * (doubled ? doubling : R{1});
  }
};

struct SegmentTraits {
  /// The successive segments that are transformed as one. A BinSink gets the bins of that many for each
  /// chain, also for a shorter last one.
  int segments_per_line = 1;
  /// Whether a team takes too few channels at once to use whole sectors or cache lines. It is then faster
  /// with the samples of a channel side by side, and likewise the bins of a segment.
  bool power_wants_rows = false;
  bool bins_want_rows = false;
};

/// Bits depend on the options and a chain's samples alone.
template <class T>
class SegmentTransform {
 public:
  SegmentTransform() = default;
  SegmentTransform(const SegmentTransform&) = delete;
  SegmentTransform& operator=(const SegmentTransform&) = delete;
  virtual ~SegmentTransform() = default;

  /// What `reserve` allocates, for calls with up to so many chains.
  [[nodiscard]] virtual Index bytes(Index chains) const = 0;
  virtual void reserve(const ExecutionSpace& space, Index chains) = 0;

  /// Neighbours along the last of `axes` run side by side.
  virtual void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
                   const PowerSink<Real<T>>& sink) const = 0;
  virtual void run(const ExecutionSpace& space, const Chains<T>& chains, const BatchAxes<3>& axes,
                   const BinSink<Real<T>>& sink) const = 0;

  [[nodiscard]] virtual SegmentTraits traits() const { return {}; }
  [[nodiscard]] virtual std::string describe() const = 0;
};

template <class T>
using SegmentTransformPointer = std::unique_ptr<SegmentTransform<T>>;

/// For chains of up to `chain_length` segments. It touches no device memory.
template <class T>
[[nodiscard]] SegmentTransformPointer<T> plan_segments(const SpectralOptions& options, Index chain_length,
                                                       const Machine& machine);

}  // namespace crunch
