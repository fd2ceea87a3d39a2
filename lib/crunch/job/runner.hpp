#pragma once

#include "crunch/job/inspection.hpp"
#include "crunch/job/progress_bar.hpp"
#include "crunch/output/checkpoints.hpp"
#include "crunch/ranks/world.hpp"
#include "crunch/stream/flow.hpp"

namespace crunch::job {

/// What one rank did.
struct Work {
  stream::StageSeconds seconds{};
  stream::Tally tally{};
  /// The bytes of the outputs that an earlier run had computed.
  Index bytes_reused = 0;
};

/// Takes one rank's share of each pass from the inputs into the partial file.
class Runner {
 public:
  /// Starts the device and plans every pass. Throws InputError if an item doesn't fit the memory.
  Runner(const Schedule& schedule, const Inputs& inputs, const JobOptions& options, const ranks::World& world,
         sys::ThreadPool& pool);

  /// Takes the memory of the first pass.
  void allocate() { flows_[0]->allocate(); }

  [[nodiscard]] const std::string& kernels() const { return kernels_; }
  [[nodiscard]] const std::string& slabs() const { return slabs_; }

  /// The room that the journal needs for the sums of unfinished items.
  [[nodiscard]] Index carry_bytes() const;

  /// Does what the journal leaves to do of one pass, and records its progress there. All ranks finish a pass
  /// before any begins the next.
  void run(std::size_t pass, PartialMap& map);

  [[nodiscard]] const Work& work() const { return work_; }

  /// What --verify found in the steps of a program.
  [[nodiscard]] Verdict verdict() const { return checker_ ? checker_->verdict() : Verdict{}; }

 private:
  class FileSink;

  void open_partial(PartialMap& map);
  void count_reuse(std::size_t pass, const std::vector<Region>& remaining);

  const Schedule& schedule_;
  const JobOptions& options_;
  const ranks::World& world_;
  stream::Device device_;
  std::map<graph::ValueId, KeptSource> kept_;
  std::vector<std::unique_ptr<stream::Flow>> flows_;
  /// The inputs' bytes that all ranks read in each pass.
  std::vector<Index> bytes_in_;
  std::string kernels_;
  std::string slabs_;
  std::optional<sys::File> partial_;
  std::optional<output::Checkpoints> checkpoints_;
  std::optional<StepChecker> checker_;
  std::optional<ProgressBar> bar_;
  Work work_;
};

/// The stored bytes of the inputs that this run reads in one pass.
[[nodiscard]] Index input_bytes(const Schedule& schedule, std::size_t pass, const Inputs& inputs);

/// The bytes of the outputs that a region of one pass yields.
[[nodiscard]] Index output_bytes(const Schedule& schedule, std::size_t pass, const Region& region);

/// Where a rank keeps the decoded chunks that memory can't hold.
[[nodiscard]] std::string chunk_spill_path(const JobOptions& options, int rank);

}  // namespace crunch::job
