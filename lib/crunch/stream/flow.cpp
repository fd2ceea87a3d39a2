#include "crunch/stream/flow.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "crunch/core/parse.hpp"
#include "crunch/stream/budget.hpp"
#include "crunch/stream/pipeline.hpp"
#include "crunch/stream/progress_bar.hpp"

namespace crunch::stream {

Flow::Flow(const Operation& operation, const Inputs& inputs, const Device& device, sys::ThreadPool& pool,
           FlowOptions options)
    : layout_(operation.layout()),
      inputs_(inputs),
      device_(device),
      pool_(pool),
      options_(std::move(options)),
      kernel_(operation.plan()),
      plan_{Shape(options_.share.count.size(), 1), 0} {
  for (std::size_t i = 0; i < layout_.inputs.size(); ++i) {
    feeds_.emplace_back(inputs.streamed()[i], layout_.inputs[i]);
  }
  for (const Operand& result : layout_.results) drains_.emplace_back(result, options_.shard, options_.split);
  if (result_bytes(options_.share) == 0) options_.share.count[0] = 0;
  if (options_.share.size() == 0) return;

  const SlabLimits limits = slab_limits(layout_, inputs, options_.memory, pool.threads(),
                                        [&](const Region& slab) { return footprint(slab); });
  try {
    plan_ = plan_slabs(layout_, options_.share.count, limits);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", inputs.streamed()[0].name(), error.what()));
  }
  const Index spare = options_.memory - limits.footprint(whole(plan_.tile)).total(plan_.depth);
  h5::ReadBudget budget = read_budget(inputs, spare, pool.threads());
  budget.spill_path = options_.spill_path;
  for (std::size_t i = 0; i < layout_.inputs.size(); ++i) {
    for (h5::Source* source : inputs.streamed()[i].sources) {
      source->expect(layout_.inputs[i].part(options_.share), budget, layout_.inputs[i].overlap());
    }
  }
}

Footprint Flow::footprint(const Region& slab) const {
  Footprint sum{.shared = kernel_->bytes(slab) + (layout_.has_outcomes ? items_in(slab) : 0)};
  for (std::size_t i = 0; i < feeds_.size(); ++i)
    sum += feeds_[i].footprint(layout_.inputs[i].heaviest(slab));
  for (std::size_t i = 0; i < drains_.size(); ++i)
    sum += drains_[i].footprint(layout_.results[i].heaviest(slab));
  return sum;
}

void Flow::allocate() {
  if (plan_.depth == 0) return;
  const Region largest = whole(plan_.tile);
  kernel_->reserve(device_.queue(), largest);
  for (std::size_t i = 0; i < feeds_.size(); ++i)
    feeds_[i].allocate(layout_.inputs[i].heaviest(largest), plan_.depth);
  for (std::size_t i = 0; i < drains_.size(); ++i)
    drains_[i].allocate(layout_.results[i].heaviest(largest), plan_.depth);
  if (layout_.has_outcomes) slab_outcomes_ = Device::allocate(items_in(largest));
  device_.wait_for_kernels();
}

std::string Flow::describe_slabs() const {
  if (plan_.depth == 0) return "none";
  return fmt::format("{} of {}, {} in flight", Partition(options_.share, plan_.tile).size(),
                     size_text(footprint(whole(plan_.tile)).per_slab), plan_.depth);
}

Index Flow::input_bytes(const Region& region) const {
  Index bytes = 0;
  for (const Feed& feed : feeds_) bytes += feed.stored_bytes(region);
  return region.size() > 0 ? bytes : 0;
}

Index Flow::result_bytes(const Region& region) const {
  Index bytes = 0;
  for (const Drain& drain : drains_) bytes += drain.footprint(region).per_slab;
  return region.size() > 0 ? bytes : 0;
}

Index Flow::carry_bytes() const {
  // Larger sums would take longer to save than to compute again.
  constexpr Index most = 16 << 20;
  if (plan_.depth == 0 || layout_.finishes(whole(plan_.tile))) return 0;
  const Index bytes = std::ssize(kernel_->carry(items_in(whole(plan_.tile))));
  return bytes <= most ? bytes : 0;
}

/// Gives the kernel back the sums of the items that were under way. If it can't take them, as after a change
/// of --memory, those items begin again.
std::vector<Region> Flow::take_up(const Progress& progress) const {
  std::vector<Region> remaining = progress.remaining;
  if (progress.carry.empty()) return remaining;
  Region& begun = remaining[0];
  const bool is_one_slab =
      std::equal(begun.count.begin(), begun.count.end() - 1, plan_.tile.begin(), std::less_equal{});
  const auto carry = is_one_slab ? kernel_->carry(items_in(begun)) : std::span<std::byte>{};
  if (carry.size() == progress.carry.size()) {
    device_.copy_in(carry.data(), progress.carry.data(), std::ssize(carry));
  } else {
    begun.count.back() += std::exchange(begun.start.back(), 0);
  }
  return remaining;
}

Work Flow::run(const sys::File& partial, const World& world) {
  Checkpoints checkpoints(partial, world.rank(), options_.share);
  std::span<const Index> offsets = checkpoints.header().offsets;
  for (Drain& drain : drains_) {
    drain.attach(partial, offsets.first(drain.datasets()));
    offsets = offsets.subspan(drain.datasets());
  }
  if (layout_.has_outcomes) outcomes_.emplace(partial, options_.shard);
  const std::vector<Region> remaining = take_up(checkpoints.latest());
  tally_ = checkpoints.latest().tally;
  double to_do = 0;
  for (const Region& region : remaining) {
    to_do += static_cast<double>(result_bytes(region)) * static_cast<double>(region.count.back()) /
             static_cast<double>(layout_.grid().count.back());
  }
  Work work{.bytes_reused = result_bytes(options_.share) - std::llround(to_do)};
  try {
    work.seconds = stream(Slabs(remaining, plan_.tile), checkpoints, world);
  } catch (const SystemError&) {
    // After a failed write, a sync that succeeds proves nothing.
    throw;
  } catch (...) {
    checkpoints.record();
    throw;
  }
  const sys::Stopwatch syncing;
  checkpoints.record();
  work.seconds.write += syncing.seconds();
  work.tally = tally_;
  return work;
}

StageSeconds Flow::stream(const Slabs& slabs, Checkpoints& checkpoints, const World& world) {
  std::vector<Note> notes(plan_.depth);
  ProgressBar bar(options_.shows_progress, input_bytes(options_.shard));
  const auto read = [&](Index n, int slot) {
    for (Feed& feed : feeds_) feed.read(slabs[n], slot, pool_);
  };
  const auto upload = [&](Index, int slot) {
    for (const Feed& feed : feeds_) feed.upload(device_, slot);
  };
  const auto launch = [&](Index n, int slot) {
    world.give_up_if_another_failed();
    notes[slot] = compute(slabs[n], slot, checkpoints.header().carry_bytes);
  };
  const auto download = [&](Index n, int slot) {
    for (const Drain& drain : finished_by(slabs[n])) drain.download(device_, slabs[n], slot);
  };
  const auto write = [&](Index n, int slot) {
    for (const Drain& drain : finished_by(slabs[n])) drain.write(slabs[n], slot);
  };
  const auto settle = [&](Index n, int slot) {
    commit(slabs, n, std::move(notes[slot]), checkpoints);
    bar.show(static_cast<double>(n + 1) / static_cast<double>(slabs.size()));
  };

  using enum Stage::Runs;
  StageSeconds busy;
  double settling = 0;
  std::vector<Stage> stages{{side_by_side, read, &busy.read}};
  if (Device::is_gpu()) stages.push_back({in_order, upload, &busy.upload});
  stages.push_back({on_caller, launch, &busy.compute});
  if (Device::is_gpu()) stages.push_back({in_order, download, &busy.download});
  stages.insert(stages.end(), {{in_order, write, &busy.write}, {in_order, settle, &settling}});
  run_pipeline(stages, slabs.size(), std::max(plan_.depth, 1), pool_);
  // Writing and waiting for the disk overlap, unless there is only one slab in flight.
  busy.write = plan_.depth > 1 ? std::max(busy.write, settling) : busy.write + settling;
  return busy;
}

std::span<const Drain> Flow::finished_by(const Region& slab) const {
  return layout_.finishes(slab) ? drains_ : std::span<const Drain>{};
}

void Flow::commit(const Slabs& slabs, Index number, Note note, Checkpoints& checkpoints) {
  const Region slab = slabs[number];
  for (const Drain& drain : finished_by(slab)) {
    for (const sys::ByteRange range : drain.settled(slab)) checkpoints.write_back(range);
  }
  if (!note.outcomes.empty()) tally_ += outcomes_->record(slab, note.outcomes);
  tally_ += note.tally;
  if (layout_.finishes(slab) || !note.carry.empty()) {
    checkpoints.reach({slabs.from(number + 1), tally_, std::move(note.carry)});
  }
}

Flow::Note Flow::compute(const Region& region, int slot, Index carry_room) {
  Note note;
  Slab slab{region};
  for (std::size_t i = 0; i < feeds_.size(); ++i) {
    slab.inputs.push_back(feeds_[i].widen(device_, region, slot));
    note.tally.gaps.at(i) = feeds_[i].new_gaps(region);
  }
  for (const Drain& drain : drains_) slab.results.push_back(drain.target(region, slot));
  if (outcomes_) slab.outcomes = dense(reinterpret_cast<Outcome*>(slab_outcomes_), batch_of(region).count);
  kernel_->run(device_.queue(), slab);
  if (layout_.finishes(region)) {
    for (const Drain& drain : drains_) note.tally.non_finite += drain.finish(device_, region, slot);
    if (outcomes_) {
      note.outcomes.resize(items_in(region));
      device_.copy_out(reinterpret_cast<std::byte*>(note.outcomes.data()), slab_outcomes_, items_in(region));
    }
  } else if (since_carry_.seconds() >= least_checkpoint_seconds / 4) {
    const auto carry = kernel_->carry(items_in(region));
    note.carry.resize(std::ssize(carry) <= carry_room ? carry.size() : 0);
    device_.copy_out(note.carry.data(), carry.data(), std::ssize(note.carry));
    since_carry_ = {};
  }
  device_.wait_for_kernels();
  return note;
}

}  // namespace crunch::stream
