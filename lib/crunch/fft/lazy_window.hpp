#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "crunch/core/scalar.hpp"

namespace crunch {

/// A taper whose weights are computed or read when a launcher reserves its memory, a piece at a time.
/// Planning needs only the length, so a long one takes no memory beyond the table that `bytes` counts.
struct LazyWindow {
  /// Zero for no window.
  Index length = 0;
  /// Writes the weights from number `first` on. It may be asked for them more than once.
  std::function<void(Index first, std::span<double> weights)> read{};

  /// Calls `body(first, weights)` for one piece after another.
  template <class Body>
  void for_each_piece(const Body& body) const {
    constexpr Index most = Index{1} << 16;
    std::vector<double> piece;
    for (Index first = 0; first < length; first += most) {
      piece.resize(std::min(most, length - first));
      read(first, piece);
      body(first, std::span<const double>(piece));
    }
  }
};

/// A window that is at hand already. Copies of the result share its weights.
[[nodiscard]] inline LazyWindow lazy_window_of(std::vector<double> weights) {
  const auto all = std::make_shared<const std::vector<double>>(std::move(weights));
  return {std::ssize(*all), [all](Index first, std::span<double> piece) {
            std::copy_n(all->begin() + first, piece.size(), piece.begin());
          }};
}

}  // namespace crunch
