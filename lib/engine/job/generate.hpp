#pragma once

#include "files/publishing/output.hpp"
#include "files/publishing/report.hpp"

namespace crunch::job {

struct GenerateRequest {
  enum class Kind { normal, tones };

  Shape shape;
  Type type;
  Kind kind = Kind::normal;
  Index seed = 0;
};

/// Writes test data. Each value depends on the seed and its place alone.
[[nodiscard]] output::Report generate(const GenerateRequest& request, const output::OutputOptions& options,
                                      int threads);

}  // namespace crunch::job
