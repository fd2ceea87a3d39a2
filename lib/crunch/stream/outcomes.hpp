#pragma once

#include <span>

#include "crunch/solve/outcome.hpp"
#include "crunch/stream/journal.hpp"
#include "crunch/sys/file_array.hpp"

namespace crunch::stream {

/// What became of each item of a shard. It lies in the journal of the partial file, where every rank can
/// write it and a resumed run finds it.
class Outcomes {
 public:
  Outcomes(const sys::File& partial, const Region& shard);

  /// Takes those of the items of `slab`, and counts them.
  Tally record(const Region& slab, std::span<const Outcome> outcomes) const;

  /// For a region of the grid that is one item.
  [[nodiscard]] bool has_failed(const Region& item) const;

  /// The flat indices in the job's `batch` of the failed items, rising.
  [[nodiscard]] Shape failed_items(const Shape& batch) const;

 private:
  Region shard_;
  sys::FileArray stored_;
};

}  // namespace crunch::stream
