#include "files/publishing/checkpoints.hpp"

#include <algorithm>

namespace crunch::output {

Checkpoints::Checkpoints(const sys::File& partial, int rank, Progress start)
    : partial_(partial), journal_(partial, rank), latest_(journal_.read().value_or(std::move(start))) {}

void Checkpoints::write_back(sys::ByteRange range) {
  constexpr Index most_bytes_behind = 256 << 20;
  partial_.start_write_back(range.offset, range.bytes);
  on_their_way_.push_back(range);
  bytes_on_their_way_ += range.bytes;
  while (bytes_on_their_way_ > most_bytes_behind && on_their_way_.size() > 1) {
    partial_.await_write_back(on_their_way_.front().offset, on_their_way_.front().bytes);
    bytes_on_their_way_ -= on_their_way_.front().bytes;
    on_their_way_.pop_front();
  }
}

void Checkpoints::reach(Progress progress) {
  latest_.tally += progress.tally;
  progress.tally = std::move(latest_.tally);
  latest_ = std::move(progress);
}

bool Checkpoints::is_due(Index unsaved_bytes) const {
  // A disk that writes 400 MB/s then takes a twentieth of the time, and a kill loses less than a minute.
  constexpr double bytes_per_second_of_work = 20e6;
  constexpr double most_seconds = 45;
  return since_record_.seconds() >=
         std::clamp(static_cast<double>(unsaved_bytes) / bytes_per_second_of_work, interval_, most_seconds);
}

bool Checkpoints::record() {
  const sys::Stopwatch syncing;
  const bool is_recorded = journal_.write(latest_);
  interval_ = std::clamp(10 * syncing.seconds(), least_checkpoint_seconds, most_checkpoint_seconds);
  since_record_ = {};
  return is_recorded;
}

}  // namespace crunch::output
