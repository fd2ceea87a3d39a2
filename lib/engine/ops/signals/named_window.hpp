#pragma once

#include <optional>
#include <string>

#include "crunch/fft/lazy_window.hpp"

namespace crunch::ops {

/// One of the windows of `scipy.signal.get_window`.
class NamedWindow {
 public:
  [[nodiscard]] static bool is_name(const std::string& name);

  /// For messages.
  static constexpr const char* names =
      "bartlett, blackman, blackmanharris, boxcar, flattop, gaussian, hamming, hann, kaiser, nuttall, tukey";

  /// Throws InputError for another name, or a parameter that is missing, needless or out of range.
  explicit NamedWindow(std::string name, std::optional<double> parameter = {});

  /// "hann", or "tukey,0.25".
  [[nodiscard]] std::string text() const;

  /// A periodic window is a symmetric one that is one longer, without its last weight.
  [[nodiscard]] LazyWindow periodic(Index length) const { return weights(length, length); }
  [[nodiscard]] LazyWindow symmetric(Index length) const { return weights(length, length - 1); }

  [[nodiscard]] bool has_parameter() const { return parameter_.has_value(); }

 private:
  [[nodiscard]] LazyWindow weights(Index length, Index span) const;

  std::string name_;
  std::optional<double> parameter_;
};

}  // namespace crunch::ops
