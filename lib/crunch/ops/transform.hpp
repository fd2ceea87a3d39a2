#pragma once

#include <optional>

#include "crunch/fft/options.hpp"
#include "crunch/stream/inputs.hpp"
#include "crunch/stream/operation.hpp"

namespace crunch::ops {

struct TransformRequest {
  std::string input;
  /// Its axes and windows are filled in from the two members below.
  FftOptions options;
  /// As the user counts them. Empty for the last, or as many as there are lengths.
  Shape axes{};
  std::optional<std::string> window{};
};

[[nodiscard]] std::unique_ptr<stream::Operation> make_transform(const TransformRequest& request,
                                                                stream::Inputs& inputs);

}  // namespace crunch::ops
