#pragma once

#include <optional>

#include "crunch/fft/options.hpp"
#include "engine/ops/signals/window.hpp"

namespace crunch::ops {

struct TransformSettings {
  /// Its axes and windows are filled in from the two members below.
  FftOptions options;
  /// As the user counts them. Empty for the last, or as many as there are lengths.
  Shape axes{};
  std::optional<Window> window{};
  /// For each further operand: which of the `axes` it tapers. It is real, and as long as that axis.
  Shape window_operands{};
  /// For the last stage of a real transform over several axes: for each axis of the result, the places of the
  /// bins that must be real, or nothing for a batch axis.
  std::vector<Shape> real_bins{};
};

[[nodiscard]] NodePointer make_transform(const Value& x, const TransformSettings& settings,
                                         Messages& messages);

/// The options of a dense transform, with its axes filled in. Null for any other node.
[[nodiscard]] const FftOptions* transform_options_of(const graph::Node& node);

}  // namespace crunch::ops
