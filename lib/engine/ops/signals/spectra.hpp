#pragma once

#include "engine/ops/signals/recording.hpp"

namespace crunch::ops {

[[nodiscard]] NodePointer make_psd(const Value& x, const SpectraSettings& settings, Messages& messages);
[[nodiscard]] NodePointer make_spectrogram(const Value& x, const SpectraSettings& settings,
                                           Messages& messages);
[[nodiscard]] NodePointer make_csd(const Value& x, const SpectraSettings& settings, Messages& messages);

/// The bins of each segment, in the order of a spectrogram.
[[nodiscard]] NodePointer make_stft(const Value& x, const SpectraSettings& settings, Messages& messages);

/// A spectrogram in SciPy's order: frequency takes the place of time, and segments are a new last axis. A
/// median over segments then reads each frequency in one run.
[[nodiscard]] NodePointer make_periodograms(const Value& x, const SpectraSettings& settings,
                                            Messages& messages);

/// The median of so many periodograms of noise, over their mean. See Allen et al., "FINDCHIRP", 2012,
/// appendix B.
[[nodiscard]] double median_bias(Index segments);

}  // namespace crunch::ops
