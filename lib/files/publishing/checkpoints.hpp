#pragma once

#include <deque>

#include "base/sys/file_array.hpp"
#include "base/sys/stopwatch.hpp"
#include "files/publishing/journal.hpp"

namespace crunch::output {

/// The time between two checkpoints, and so the work that a kill may lose. It grows where syncing is slow.
inline constexpr double least_checkpoint_seconds = 1;
inline constexpr double most_checkpoint_seconds = 5;

/// Gets what one rank has written onto the disk as it goes, and records now and then how far that is.
class Checkpoints {
 public:
  /// Begins where the journal says, or else at `start`.
  Checkpoints(const sys::File& partial, int rank, Progress start);

  [[nodiscard]] const Journal& journal() const { return journal_; }

  /// The last state that a run could go on from.
  [[nodiscard]] const Progress& latest() const { return latest_; }

  /// Starts to write a finished range back. It waits if the disk is far behind, so a sync is never long.
  void write_back(sys::ByteRange range);

  /// Makes `progress` the latest state. Its tally holds only what was counted since the state before.
  void reach(Progress progress);

  /// Whether it is time to `record`, if `unsaved_bytes` must first be written for that.
  [[nodiscard]] bool is_due(Index unsaved_bytes) const;

  /// Puts the latest state into the journal. False if that has no room for it.
  bool record();

 private:
  const sys::File& partial_;
  Journal journal_;
  Progress latest_;
  sys::Stopwatch since_record_;
  double interval_ = least_checkpoint_seconds;
  std::deque<sys::ByteRange> on_their_way_;
  Index bytes_on_their_way_ = 0;
};

}  // namespace crunch::output
