#pragma once

#include "crunch/ops/recording.hpp"

namespace crunch::ops {

[[nodiscard]] NodePointer make_psd(const Value& x, const SpectraSettings& settings, Messages& messages);
[[nodiscard]] NodePointer make_spectrogram(const Value& x, const SpectraSettings& settings,
                                           Messages& messages);
[[nodiscard]] NodePointer make_csd(const Value& x, const SpectraSettings& settings, Messages& messages);

}  // namespace crunch::ops
