#pragma once

// The operations on ragged batches, each as a queue.

#include <functional>

#include "crunch/blas/gemv.hpp"
#include "crunch/blas/gram.hpp"
#include "crunch/fft/options.hpp"
#include "crunch/ragged/queue.hpp"

namespace crunch {

struct RaggedFftOptions {
  /// fft, ifft or rfft, with at most one length. Its axes and windows are ignored.
  FftOptions fft{};
  bool complex_input = true;
  /// The taper for an item of some length, or null.
  std::function<std::vector<double>(Index)> window{};
};

/// A row is one point. Each item is transformed at its own length, or all at the one in the options.
template <class R>
[[nodiscard]] RaggedQueue ragged_fft(const RaggedFftOptions& options,
                                     const Machine& machine = this_machine());

/// A row has `options.columns` elements, and `options.rows` is ignored. An item gives a square matrix.
template <class T>
[[nodiscard]] RaggedQueue ragged_gram(const GramOptions& options, const Machine& machine = this_machine());

/// A row has `options.columns` elements, and `options.rows` is ignored. Each row gives one element.
template <class T>
[[nodiscard]] RaggedQueue ragged_gemv(const GemvOptions& options, const Machine& machine = this_machine());

}  // namespace crunch
