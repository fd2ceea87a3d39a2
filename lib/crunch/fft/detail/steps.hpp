#pragma once

#include <variant>
#include <vector>

#include "crunch/fft/detail/remap.hpp"

namespace crunch::detail {

struct RemapStep {
  std::vector<AxisMap> maps;
  Keep keep = Keep::all;
};

struct AxisStep {
  Transform transform;
  int axis;
  Index length;
  double scale = 1;
};

/// One pass over the data.
struct FftStep {
  enum class Target { result, first_buffer, second_buffer };

  std::variant<RemapStep, AxisStep> action;
  /// Of what it writes, for the whole job.
  Shape shape;
  bool complex = true;
  /// It can write over its input, as far as shapes and places go.
  bool in_place = false;
  Target target = Target::result;
};

/// The passes that `options` ask for, and where each writes: in the result as early as can be, so that the
/// plain transforms need no buffer.
[[nodiscard]] std::vector<FftStep> plan_steps(const Shape& input, const FftOptions& options);

}  // namespace crunch::detail
