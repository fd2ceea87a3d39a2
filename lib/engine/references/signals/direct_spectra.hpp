#pragma once

#include "crunch/spectral/options.hpp"
#include "engine/references/sample.hpp"

namespace crunch::reference {

struct SpectraSum {
  const SpectralOptions& options;
  bool is_one_sided;
  bool is_double;
  /// The result's entry for a frequency and two channels.
  std::function<c128(Index, Index, Index)> entry;
};

/// Sums the definition of the cross spectra of `recording`, `[channels, samples]`, over all its segments: for
/// each frequency and channel, or for a spread of them if that is a lot of work. One channel gives its power.
/// The error is relative to the size of a typical value, which grows with an offset that is taken away.
[[nodiscard]] Deviation check_spectra(const ItemArray& recording, const SpectraSum& sum);

/// The same for the `bins` of one `segment`, before they are squared.
[[nodiscard]] Deviation check_bins(const Values& segment, const Values& bins, const SpectralOptions& options,
                                   bool is_double);

}  // namespace crunch::reference
