#pragma once

#include "crunch/stream/output.hpp"
#include "crunch/stream/report.hpp"

namespace crunch::ops {

struct GenerateRequest {
  enum class Kind { normal, tones };

  Shape shape;
  Type type;
  Kind kind = Kind::normal;
  Index seed = 0;
};

/// Writes test data. Each value depends on the seed and its place alone.
[[nodiscard]] stream::Report generate(const GenerateRequest& request, const stream::OutputOptions& options,
                                      int threads);

}  // namespace crunch::ops
