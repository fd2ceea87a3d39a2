#pragma once

#include "crunch/core/strided.hpp"
#include "crunch/spectral/options.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/machine.hpp"

namespace crunch {

/// Turns samples by channels into channels by samples, for the kernels that gain more than the copy costs.
template <class T>
class ChannelRows {
 public:
  /// Unless rows are `wanted` and the samples interleaved, it takes no memory and copies nothing.
  ChannelRows(const SpectralOptions& options, bool wanted, const Machine& machine)
      : machine_(machine),
        step_(options.step()),
        overlap_(options.overlap),
        copies_(wanted && options.interleaved) {}

  [[nodiscard]] Index bytes(Index channels, Index segments) const {
    return copies_ ? channels * samples_in(segments) * Index{sizeof(T)} : 0;
  }

  void reserve(const ExecutionSpace& space, Index channels, Index segments) {
    rows_ = allocate<T>(space, "crunch::spectral::rows", bytes(channels, segments) / Index{sizeof(T)});
  }

  /// The samples of `count` segments of `x`, `[..., samples]`, from segment `first` on.
  [[nodiscard]] Strided<const T> operator()(const ExecutionSpace& space, Strided<const T> x, Index first,
                                            Index count) const;

 private:
  [[nodiscard]] Index samples_in(Index segments) const { return segments * step_ + overlap_; }

  Machine machine_;
  Index step_;
  Index overlap_;
  bool copies_;
  Buffer<T> rows_;
};

}  // namespace crunch
