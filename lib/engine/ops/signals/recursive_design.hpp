#pragma once

#include <complex>
#include <optional>
#include <vector>

#include "crunch/scan/recurrence.hpp"

namespace crunch::ops {

enum class BandType { low_pass, high_pass, band_pass, band_stop };

/// The arguments of `scipy.signal.butter`, or with a ripple of `cheby1`.
struct RecursiveDesign {
  Index order = 1;
  /// One, or for a band two.
  std::vector<double> cutoffs{};
  BandType type = BandType::low_pass;
  double sample_rate = 2;
  /// In decibels.
  std::optional<double> ripple{};
};

/// A digital filter with real coefficients, and as many zeros as poles.
struct ZerosAndPoles {
  std::vector<std::complex<double>> zeros{};
  std::vector<std::complex<double>> poles{};
  double gain = 1;

  /// As `zpk2sos` and `zpk2tf`.
  [[nodiscard]] Recurrence sections() const;
  [[nodiscard]] Recurrence direct_form() const;
};

/// Both throw InputError for a design that has no such filter.
[[nodiscard]] ZerosAndPoles design_recursive(const RecursiveDesign& design);

/// `scipy.signal.iirnotch`, as one section.
[[nodiscard]] Recurrence design_notch(double frequency, double quality, double sample_rate);

}  // namespace crunch::ops
