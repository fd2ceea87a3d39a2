#pragma once

#include "crunch/stream/checkpoints.hpp"
#include "crunch/stream/drain.hpp"
#include "crunch/stream/feed.hpp"
#include "crunch/stream/outcomes.hpp"
#include "crunch/stream/slabs.hpp"
#include "crunch/stream/world.hpp"
#include "crunch/sys/thread_pool.hpp"

namespace crunch::stream {

/// The seconds for which each stage was busy. The stages overlap.
struct StageSeconds {
  double read = 0;
  double upload = 0;
  double compute = 0;
  double download = 0;
  double write = 0;
};

/// What one rank did.
struct Work {
  StageSeconds seconds{};
  Tally tally{};
  /// The bytes of the result that an earlier run had computed.
  Index bytes_reused = 0;
};

struct FlowOptions {
  /// The regions of the grid that the output holds, and that this rank computes.
  Region shard;
  Region share;
  Index memory = 0;
  bool split = false;
  bool shows_progress = false;
  std::string spill_path;
};

/// One rank's share of a job, on its way from the inputs through the kernel into the partial file.
class Flow {
 public:
  /// Plans the slabs. Throws InputError if an item doesn't fit the memory.
  Flow(const Operation& operation, const Inputs& inputs, const Device& device, sys::ThreadPool& pool,
       FlowOptions options);

  void allocate();

  [[nodiscard]] std::string describe_kernel() const { return kernel_->describe(); }
  [[nodiscard]] std::string describe_slabs() const;

  /// The stored bytes of the inputs that a region of the grid needs, and of the results that it yields.
  [[nodiscard]] Index input_bytes(const Region& region) const;
  [[nodiscard]] Index result_bytes(const Region& region) const;

  /// The room that the journal needs for the sums of unfinished items.
  [[nodiscard]] Index carry_bytes() const;

  /// Does what the journal of `partial` leaves to do, and records its progress there.
  Work run(const sys::File& partial, const World& world);

 private:
  /// What the stage that computes a slab hands to the one that commits it.
  struct Note {
    Tally tally{};
    std::vector<std::byte> carry{};
    std::vector<Outcome> outcomes{};
  };

  [[nodiscard]] Footprint footprint(const Region& slab) const;
  [[nodiscard]] std::vector<Region> take_up(const Progress& progress) const;
  [[nodiscard]] StageSeconds stream(const Slabs& slabs, Checkpoints& checkpoints, const World& world);
  [[nodiscard]] Note compute(const Region& region, int slot, Index carry_room);
  [[nodiscard]] std::span<const Drain> finished_by(const Region& slab) const;
  void commit(const Slabs& slabs, Index number, Note note, Checkpoints& checkpoints);

  const Layout& layout_;
  const Inputs& inputs_;
  const Device& device_;
  sys::ThreadPool& pool_;
  FlowOptions options_;
  std::unique_ptr<Kernel> kernel_;
  std::vector<Feed> feeds_;
  std::vector<Drain> drains_;
  SlabPlan plan_;
  /// Of the slab that is being computed, on the device, and of all slabs.
  std::byte* slab_outcomes_ = nullptr;
  std::optional<Outcomes> outcomes_;
  sys::Stopwatch since_carry_;
  /// Of the slabs that are committed.
  Tally tally_;
};

}  // namespace crunch::stream
