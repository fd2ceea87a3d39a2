#pragma once

#include "engine/job/options.hpp"
#include "engine/session/store.hpp"

namespace crunch::session {

/// Where one input of a computation comes from.
struct Origin {
  /// Its datasets. Nothing for a value that is only `stored`.
  std::optional<job::Input> file{};
  /// A computation fills this in if it leaves a copy of the datasets on the device.
  std::shared_ptr<Stored> stored{};
  /// How often the datasets have been read, as a multiple of their size.
  double reads = 0;
  Index bytes_read = 0;
  /// The most that one reading has found.
  Index gaps = 0;
};

/// Computes the outputs of `graph` in the passes and slabs of a job, but into the `store`. There is an origin
/// for each input.
[[nodiscard]] std::vector<std::shared_ptr<Stored>> compute_in_slabs(const graph::Graph& graph,
                                                                    const std::vector<Origin*>& origins,
                                                                    Store& store,
                                                                    const job::JobOptions& options);

}  // namespace crunch::session
