#pragma once

#include <deque>

#include "crunch/stream/journal.hpp"
#include "crunch/sys/file_array.hpp"
#include "crunch/sys/stopwatch.hpp"

namespace crunch::stream {

/// About this much work is lost to a kill.
inline constexpr double checkpoint_seconds = 1;

/// Gets what one rank has written onto the disk as it goes, and records now and then how far that is.
class Checkpoints {
 public:
  /// Begins where the journal says, or else with all of `share` to do.
  Checkpoints(const sys::File& partial, int rank, const Region& share);

  [[nodiscard]] const Journal::Header& header() const { return journal_.header(); }

  /// The last state that a run could go on from.
  [[nodiscard]] const Progress& latest() const { return latest_; }

  /// Starts to write a finished range back. It waits if the disk is far behind, so a sync is never long.
  void write_back(sys::ByteRange range);

  void reach(Progress progress);
  void record();

 private:
  const sys::File& partial_;
  Journal journal_;
  Progress latest_;
  sys::Stopwatch since_record_;
  std::deque<sys::ByteRange> on_their_way_;
  Index bytes_on_their_way_ = 0;
};

}  // namespace crunch::stream
