#pragma once

#include <mutex>

#include "engine/job/keeper.hpp"
#include "engine/job/progress_bar.hpp"
#include "engine/job/step_capture.hpp"
#include "engine/job/traffic.hpp"
#include "engine/ranks/world.hpp"
#include "engine/stream/flow.hpp"
#include "engine/stream/range_sampler.hpp"
#include "files/publishing/checkpoints.hpp"

namespace crunch::job {

/// What one rank did.
struct Work {
  stream::StageSeconds seconds{};
  Tally tally{};
  /// The bytes of the outputs that an earlier run had computed.
  Index bytes_reused = 0;
  /// The bytes of the inputs that a pass found in memory, and so didn't read.
  Index bytes_not_read = 0;
  /// What it wrote into the partial file of the values that a later pass reads.
  Index bytes_spilled = 0;
};

/// Takes one rank's share of each pass from the inputs into the partial file. A pass is run in one round, or
/// in two if the ranks share its sums: one for their pieces, and one that joins those.
class Runner {
 public:
  /// Starts the device, plans every pass, and adds the pieces of its sums to `map`. Throws InputError if an
  /// item doesn't fit the memory.
  Runner(const Schedule& schedule, const Inputs& inputs, const JobOptions& options, const ranks::World& world,
         sys::ThreadPool& pool, PartialMap& map);

  /// Takes the memory of a job of one round. That of a longer job depends on what the journal leaves to do.
  void allocate();

  /// The most that the annex takes of the disk at any time.
  [[nodiscard]] Index annex_room() const { return keeper_ ? keeper_->most_disk_bytes() : map_.kept_bytes(); }

  /// All ranks have the same number of rounds.
  [[nodiscard]] std::size_t rounds() const { return rounds_.size(); }

  [[nodiscard]] const std::string& kernels() const { return kernels_; }
  [[nodiscard]] std::string slabs() const;

  /// The room that the journal needs for the sums of unfinished items.
  [[nodiscard]] Index carry_bytes() const;

  /// Does what the journal leaves to do of one round, and records its progress there. All ranks finish a
  /// round before any begins the next. `key` is that of the journal which the leader has made or adopted.
  void run(std::size_t round, std::uint64_t key);

  [[nodiscard]] const Work& work() const { return work_; }

  /// Only with --verify.
  [[nodiscard]] const StepCapture& capture() const { return capture_.value(); }

 private:
  class FileSink;

  struct Round {
    std::size_t pass = 0;
    Region region;
    /// The inputs' bytes that all ranks read in it.
    Index bytes_in = 0;
    /// The same for all earlier rounds.
    Index bytes_before = 0;
    std::unique_ptr<stream::Flow> flow{};
  };

  [[nodiscard]] Shape share_sums(std::size_t pass);
  void plan(std::size_t pass);
  [[nodiscard]] Index all_bytes_in() const {
    return rounds_.empty() ? 0 : rounds_.back().bytes_before + rounds_.back().bytes_in;
  }
  void open_partial(std::uint64_t key);
  void count_reuse(const Round& round, const std::vector<Region>& remaining);
  void start_keeper();
  [[nodiscard]] stream::Parts sources_of(graph::ValueId value);
  void begin_round(std::size_t round, bool is_begun);
  /// Saves all that a resumed run would need, and records the latest progress.
  void checkpoint();

  const Schedule& schedule_;
  const Inputs& inputs_;
  const JobOptions& options_;
  const ranks::World& world_;
  sys::ThreadPool& pool_;
  PartialMap& map_;
  stream::Device device_;
  std::map<graph::ValueId, KeptSource> kept_;
  stream::RangeSampler range_sampler_;
  std::optional<StepCapture> capture_;
  std::vector<Round> rounds_;
  std::string kernels_;
  /// For each pass.
  std::vector<std::string> slabs_;
  std::optional<sys::File> partial_;
  std::optional<output::Checkpoints> checkpoints_;
  /// Only for several passes.
  std::optional<Keeper> keeper_;
  /// Guards the progress of `checkpoints_`, and changes of the flag below, while slabs are in flight.
  std::mutex progress_mutex_;
  /// While this holds, only the thread that queues kernels can make a checkpoint, since it needs the device.
  bool is_ahead_of_disk_ = false;
  std::optional<ProgressBar> bar_;
  Work work_;
};

/// Where a rank keeps the decoded chunks that memory can't hold.
[[nodiscard]] std::string chunk_spill_path(const JobOptions& options, int rank);

}  // namespace crunch::job
