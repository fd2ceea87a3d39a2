#pragma once

#include "crunch/stream/output.hpp"
#include "crunch/stream/report.hpp"

namespace crunch::ops {

struct MergeRequest {
  /// The shards' addresses, in any order.
  std::vector<std::string> parts;
  /// Refers to the shards by relative paths, and copies nothing.
  bool is_virtual = false;
};

[[nodiscard]] stream::Report merge(const MergeRequest& request, const stream::OutputOptions& options,
                                   int threads);

}  // namespace crunch::ops
