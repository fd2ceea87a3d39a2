#pragma once

#include "files/publishing/output.hpp"
#include "files/publishing/report.hpp"
#include "files/publishing/shards.hpp"

namespace crunch::output {

struct MergeRequest {
  /// The shards' addresses, in any order.
  std::vector<std::string> parts;
  /// Refers to the shards by relative paths, and copies nothing.
  bool is_virtual = false;
};

/// A file that has the totals of some shards, at the paths that they have there, and the facts of its making.
struct Totals {
  std::string file;
  h5::Attributes facts;
};

/// Writes a `file` of virtual datasets: the arrays that the `shards` hold for their totals, at the same
/// paths.
void join_handed(const std::vector<Shard>& shards, const std::string& file);

/// `shards` are those of the request. Their `totals` are always copied.
[[nodiscard]] Report merge(const std::vector<Shard>& shards, const MergeRequest& request,
                           const OutputOptions& options, int threads, const Totals& totals = {});

}  // namespace crunch::output
