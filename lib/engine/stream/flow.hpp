#pragma once

#include "base/sys/stopwatch.hpp"
#include "engine/stream/drain.hpp"
#include "engine/stream/feed.hpp"
#include "engine/stream/shared_sums.hpp"
#include "engine/stream/slab_cost.hpp"
#include "engine/stream/slabs.hpp"

namespace crunch::stream {

/// The seconds for which each stage was busy. The stages overlap.
struct StageSeconds {
  double read = 0;
  double upload = 0;
  double compute = 0;
  double download = 0;
  double write = 0;
};

struct FlowOptions {
  /// The region of the pass's grid to compute.
  Region region;
  Index memory = 0;
  /// Whether complex outputs are written in two planes.
  bool split = false;
  /// Where decoded chunks go that memory can't hold.
  std::string spill_path{};
  /// If ranks share the sums of the pass: the term at which each of them begins. See SharedSums.
  Shape borders{};
  StepObservers observers{};
};

/// What a job may take of the device now, whatever its limit.
[[nodiscard]] Index usable_device_bytes();

/// Whether a region of a pass has any element of a result.
[[nodiscard]] bool yields(const graph::Pass& pass, const Region& region);

/// A region of one pass, on its way from the sources through the kernels to a sink.
class Flow {
 public:
  /// Plans the kernels and the slabs. `reads` holds the sources of each value that the pass reads. Throws
  /// InputError if an item doesn't fit the memory.
  Flow(const graph::Graph& graph, const graph::Pass& pass, std::vector<Parts> reads, const Device& device,
       sys::ThreadPool& pool, FlowOptions options);

  /// The memory that residents should leave it: what it has planned to take, or half of `device_bytes` if
  /// that is less and costs little time.
  [[nodiscard]] Index needed_bytes() const;

  /// The part of the memory that the device could give when it was planned.
  [[nodiscard]] Index device_bytes() const { return device_bytes_; }

  /// Takes its memory, and that of the residents which it fills or writes. It takes over the buffers of any
  /// other Flow, so only one is under way at a time. The residents must leave it `needed_bytes`, and its
  /// slabs are planned anew for what they leave.
  void allocate(const Residency& residency = {});

  [[nodiscard]] std::string describe_kernels() const { return steps_.describe(); }
  [[nodiscard]] std::string describe_slabs() const;

  /// The room that a Sink needs for the sums of unfinished items.
  [[nodiscard]] Index carry_bytes() const;

  /// What is left to do after `progress`. It gives the kernels back the sums of the items that were under
  /// way. If they can't take them, as after a change of --memory, those items begin again.
  [[nodiscard]] Progress take_up(Progress progress) const;

  /// Does what `from` leaves to do.
  void run(const Progress& from, Sink& sink, StageSeconds& busy);

 private:
  /// What the stage that computes a slab hands to the one that commits it.
  struct Note {
    Tally tally{};
    std::vector<std::byte> carry{};
    std::vector<SlabOutcomes> outcomes{};
    /// What the observers have yet to add to the tally.
    std::vector<std::function<void(Tally&)>> additions{};
  };

  void take_residents(const Residency& residency);
  /// `writes` are the results that go to the sink.
  [[nodiscard]] SlabCost cost_with(const std::vector<graph::Binding>& writes) const;
  [[nodiscard]] SlabPlan slabs_within(Index memory, const std::vector<graph::Binding>& writes) const;
  [[nodiscard]] Index bytes_of(const SlabPlan& plan) const;
  [[nodiscard]] Footprint footprint(const Shape& tile) const;
  [[nodiscard]] Note compute(const Region& slab, int slot, Index carry_room);
  [[nodiscard]] std::vector<std::byte> save_carry(const Region& slab, Index room) const;
  /// Whether this flow has no further terms for the items of `slab`.
  [[nodiscard]] bool ends_items(const Region& slab) const;
  [[nodiscard]] std::span<const Drain> finished_by(const Region& slab) const;

  const graph::Graph& graph_;
  const graph::Pass& pass_;
  std::vector<Parts> reads_;
  const Device& device_;
  sys::ThreadPool& pool_;
  FlowOptions options_;
  std::vector<Feed> feeds_;
  std::vector<Drain> drains_;
  Steps steps_;
  SharedSums shared_sums_;
  SlabPlan plan_;
  Index device_bytes_ = 0;
  sys::Stopwatch since_carry_;
};

}  // namespace crunch::stream
