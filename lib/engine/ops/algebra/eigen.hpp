#pragma once

#include <optional>

#include "engine/ops/operands.hpp"

namespace crunch::ops {

struct SpectrumSettings {
  bool has_vectors = true;
  /// How many of the values to keep, with their vectors.
  std::optional<Index> largest{};
  bool column_major = false;
};

/// Throws InputError if its matrices are past the limit.
void require_decomposable(const Items& a);

/// Throws InputError if its matrices have fewer values than the `largest` that are asked for.
void require_within_spectrum(const Items& a, std::optional<Index> largest, const Messages& messages);

/// Its results are the rising values, and perhaps the vectors.
[[nodiscard]] NodePointer make_eigh(const Value& a, const SpectrumSettings& settings, Messages& messages);

/// Its results are the falling values, and perhaps U and Vᴴ.
[[nodiscard]] NodePointer make_svd(const Value& a, const SpectrumSettings& settings, Messages& messages);

}  // namespace crunch::ops
