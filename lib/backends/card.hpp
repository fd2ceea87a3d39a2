#pragma once

#include <optional>
#include <string>

namespace crunch::backends {

struct Card {
  std::string name;
  /// The compute capability: 90 for 9.0.
  int architecture = 0;
  /// The newest CUDA that its driver supports: 12040 for 12.4.
  int cuda = 0;
};

/// Asks the driver for the first card that this process may use, which takes a tenth of a second if there is
/// one. Throws SystemError if a card is there but the driver fails.
[[nodiscard]] std::optional<Card> find_card();

/// Whether this process may open the device file of a card, and isn't told to pass over it. It costs nothing.
[[nodiscard]] bool sees_card();

/// "CUDA 12.4" for 12040.
[[nodiscard]] std::string cuda_name(int version);

}  // namespace crunch::backends
