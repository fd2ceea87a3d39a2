#pragma once

#include "files/publishing/output.hpp"
#include "files/publishing/report.hpp"

namespace crunch::output {

struct MergeRequest {
  /// The shards' addresses, in any order.
  std::vector<std::string> parts;
  /// Refers to the shards by relative paths, and copies nothing.
  bool is_virtual = false;
};

[[nodiscard]] Report merge(const MergeRequest& request, const OutputOptions& options, int threads);

}  // namespace crunch::output
