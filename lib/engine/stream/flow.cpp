#include "engine/stream/flow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/sys/parse.hpp"
#include "engine/stream/budget.hpp"
#include "engine/stream/fit.hpp"
#include "engine/stream/pipeline.hpp"
#include "engine/stream/slab_growth.hpp"

namespace crunch::stream {
namespace {

Index total_size(const std::vector<std::span<std::byte>>& spans) {
  Index bytes = 0;
  for (const auto span : spans) bytes += std::ssize(span);
  return bytes;
}

}  // namespace

Index usable_device_bytes() { return Device::free_bytes() / 10 * 9; }

bool yields(const graph::Pass& pass, const Region& region) {
  return region.size() > 0 && std::ranges::any_of(pass.grid.results, [&](const graph::Binding& result) {
           return result.part(region).size() > 0;
         });
}

Flow::Flow(const graph::Graph& graph, const graph::Pass& pass, std::vector<Parts> reads, const Device& device,
           sys::ThreadPool& pool, FlowOptions options)
    : graph_(graph),
      pass_(pass),
      reads_(std::move(reads)),
      device_(device),
      pool_(pool),
      options_(std::move(options)),
      steps_(graph, pass),
      shared_sums_(steps_, options_.borders),
      plan_{Shape(options_.region.count.size(), 1), 0},
      device_bytes_(std::min(options_.memory, usable_device_bytes())) {
  const graph::Grid& grid = pass.grid;
  for (std::size_t i = 0; i < reads_.size(); ++i) feeds_.emplace_back(reads_[i], grid.operands[i]);
  for (std::size_t i = 0; i < pass.writes.size(); ++i) {
    drains_.emplace_back(pass.writes[i], grid.results[i], options_.split && graph.is_output(pass.writes[i]));
  }
  if (!yields(pass, options_.region)) return;
  require_fit(graph, pass, reads_, footprint(smallest_tile(grid, options_.region.count)), device_bytes_);
  plan_ = slabs_within(device_bytes_, grid.results);
}

SlabCost Flow::cost_with(const std::vector<graph::Binding>& writes) const {
  std::vector<graph::Binding> transfers = writes;
  for (std::size_t i = 0; i < reads_.size(); ++i) {
    if (!reads_[i].empty()) transfers.push_back(pass_.grid.operands[i]);
  }
  return {graph_, pass_, options_.region.count, std::move(transfers), pool_.threads()};
}

SlabPlan Flow::slabs_within(Index memory, const std::vector<graph::Binding>& writes) const {
  const graph::Grid& grid = pass_.grid;
  const Shape& extents = options_.region.count;
  const SlabLimits limits = slab_limits(grid, reads_, writes, memory, pool_.threads(),
                                        [&](const Shape& tile) { return footprint(tile); });
  const SlabPlan plan = plan_slabs(grid, extents, limits);
  // The slabs of a lone kernel are sized for it already. But a reshape may yield far more than is taken, and
  // a product reads its factors again for each slab.
  const auto may_repeat = [&](const graph::Step& step) {
    if (!step.call) return true;
    const graph::Node& node = *graph_.calls()[*step.call].node;
    return node.is_light() || node.multiply_adds(node.grid().region()) > 0;
  };
  const bool may_waste = pass_.steps.size() > 1 || std::ranges::any_of(pass_.steps, may_repeat);
  return may_waste ? without_waste(plan, grid, extents, limits, cost_with(writes)) : plan;
}

Index Flow::bytes_of(const SlabPlan& plan) const {
  return footprint(plan.tile).total(plan.depth) + least_decoding_bytes(reads_);
}

Index Flow::needed_bytes() const {
  constexpr double most_slowing = 1.25;
  if (plan_.depth == 0) return 0;
  const graph::Grid& grid = pass_.grid;
  const Index planned = bytes_of(plan_);
  const Index half = device_bytes_ / 2;
  // The estimate of time knows nothing of chunks.
  if (planned <= half || element_count(grid_grain(grid, reads_)) > 1 ||
      bytes_of({smallest_tile(grid, options_.region.count), 1}) > half) {
    return planned;
  }
  const SlabCost cost = cost_with(grid.results);
  return cost.seconds(slabs_within(half, grid.results).tile) <= most_slowing * cost.seconds(plan_.tile)
             ? half
             : planned;
}

Footprint Flow::footprint(const Shape& tile) const {
  Footprint sum = steps_.footprint(tile);
  for (const Feed& feed : feeds_) sum += feed.footprint(tile);
  for (const Drain& drain : drains_) sum += drain.footprint(tile);
  return sum;
}

void Flow::take_residents(const Residency& residency) {
  for (std::size_t i = 0; i < feeds_.size(); ++i) {
    if (i < residency.on_host.size() && residency.on_host[i] != nullptr) {
      reads_[i] = {residency.on_host[i]};
      feeds_[i] = Feed(reads_[i], pass_.grid.operands[i]);
    }
    feeds_[i].read_from(residency.read[i]);
    feeds_[i].fill(residency.filled[i]);
    if (residency.read[i] != nullptr) reads_[i].clear();
  }
  std::vector<graph::Binding> writes;
  for (std::size_t i = 0; i < drains_.size(); ++i) {
    drains_[i].write_to(residency.written[i]);
    if (residency.written[i] == nullptr) writes.push_back(pass_.grid.results[i]);
  }
  plan_ =
      slabs_within(std::min(device_bytes_ - residency.bytes, options_.memory - residency.host_bytes), writes);
}

void Flow::allocate(const Residency& residency) {
  if (plan_.depth == 0) return;
  if (!residency.is_empty()) take_residents(residency);
  std::vector<Resident*> fresh = residency.filled;
  fresh.insert(fresh.end(), residency.written.begin(), residency.written.end());
  std::erase(fresh, nullptr);
  const Index taken_bytes = residency.bytes + bytes_of(plan_);
  // Buffers that this pass has no use for may wait for the next, since a program's passes often alternate.
  Index room = std::min<Index>((device_bytes_ - taken_bytes) / 2, 512 << 20);
  room += footprint(plan_.tile).total(plan_.depth) - steps_.own_bytes(plan_.tile);
  for (const Resident* resident : fresh) room += resident->bytes();
  Device::recycle_buffers(room);
  for (Resident* resident : fresh) resident->allocate();
  steps_.allocate(device_, plan_.tile);
  for (StepObserver* observer : options_.observers) observer->begin_pass(pass_);
  for (Feed& feed : feeds_) feed.allocate(plan_.tile, plan_.depth);
  for (Drain& drain : drains_) drain.allocate(plan_.tile, plan_.depth);
  const Index on_host = (Device::is_gpu() ? residency.host_bytes : residency.bytes) + bytes_of(plan_);
  sys::ReadBudget budget = read_budget(
      reads_, std::max<Index>(options_.memory - on_host - Device::idle_bytes(), 0), pool_.threads());
  budget.spill_path = options_.spill_path;
  expect_reads(pass_.grid, reads_, options_.region, budget);
  device_.wait_for_kernels();
}

std::string Flow::describe_slabs() const {
  if (plan_.depth == 0) return "none";
  // A slab that touches no file is all between kernels.
  const Footprint bytes = footprint(plan_.tile);
  return fmt::format("{} of {}, {} in flight", Partition(options_.region, plan_.tile).size(),
                     size_text(bytes.per_slab > 0 ? bytes.per_slab : bytes.between), plan_.depth);
}

Index Flow::carry_bytes() const {
  // Larger sums would take longer to save than to compute again.
  constexpr Index most = 16 << 20;
  if (plan_.depth == 0 || plan_.tile.back() >= options_.region.count.back()) return 0;
  const Index bytes = total_size(steps_.carries(whole(plan_.tile)));
  return bytes <= most ? bytes : 0;
}

Progress Flow::take_up(Progress progress) const {
  if (plan_.depth == 0) progress.remaining.clear();
  if (progress.carry.empty()) return progress;
  Region& begun = progress.remaining[0];
  const bool is_one_slab =
      std::equal(begun.count.begin(), begun.count.end() - 1, plan_.tile.begin(), std::less_equal{});
  const auto carries = is_one_slab ? steps_.carries(begun) : std::vector<std::span<std::byte>>{};
  if (total_size(carries) == std::ssize(progress.carry)) {
    const std::byte* saved = progress.carry.data();
    for (const auto carry : carries) {
      device_.copy_in(carry.data(), saved, std::ssize(carry));
      saved += carry.size();
    }
  } else {
    begun.start.back() = options_.region.start.back();
    begun.count.back() = options_.region.count.back();
  }
  return progress;
}

void Flow::run(const Progress& from, Sink& sink, StageSeconds& busy) {
  const Slabs slabs(from.remaining, plan_.tile);
  Tally tally;
  std::vector<Note> notes(plan_.depth);
  const auto read = [&](Index n, int slot) {
    for (Feed& feed : feeds_) feed.read(device_, slabs[n], slot, pool_);
  };
  const auto upload = [&](Index, int slot) {
    for (const Feed& feed : feeds_) feed.upload(device_, slot);
  };
  const auto launch = [&](Index n, int slot) {
    sink.approve();
    shared_sums_.prepare(device_, slabs[n], sink);
    notes[slot] = compute(slabs[n], slot, sink.carry_room());
  };
  const auto download = [&](Index n, int slot) {
    for (const Drain& drain : finished_by(slabs[n])) drain.download(device_, slabs[n], slot);
  };
  const auto write = [&](Index n, int slot) {
    for (const Drain& drain : finished_by(slabs[n])) drain.write(device_, slabs[n], slot, sink);
  };
  const auto commit = [&](Index n, int slot) {
    Note note = std::move(notes[slot]);
    for (const Drain& drain : finished_by(slabs[n])) drain.settle(slabs[n], sink);
    for (const SlabOutcomes& some : note.outcomes) sink.write_outcomes(some.call, some.region, some.outcomes);
    tally += note.tally;
    for (const auto& add_to : note.additions) add_to(tally);
    if (ends_items(slabs[n]) || !note.carry.empty()) {
      sink.reach({from.round, slabs.from(n + 1), std::exchange(tally, {}), std::move(note.carry)});
    }
    sink.show(static_cast<double>(n + 1) / static_cast<double>(slabs.size()));
  };

  using enum Stage::Runs;
  double writing = 0;
  double committing = 0;
  std::vector<Stage> stages{{side_by_side, read, &busy.read}};
  if (Device::is_gpu()) stages.push_back({in_order, upload, &busy.upload});
  stages.push_back({on_caller, launch, &busy.compute});
  if (Device::is_gpu()) stages.push_back({in_order, download, &busy.download});
  stages.insert(stages.end(), {{in_order, write, &writing}, {in_order, commit, &committing}});
  // Where nothing can overlap, waking another thread for each stage would only take time.
  if (plan_.depth <= 1 || footprint(plan_.tile).per_slab == 0) {
    for (Stage& stage : stages) stage.runs = on_caller;
  }
  run_pipeline(stages, slabs.size(), std::max(plan_.depth, 1), pool_);
  // Writing and waiting for the disk overlap, unless there is only one slab in flight.
  busy.write += plan_.depth > 1 ? std::max(writing, committing) : writing + committing;
}

bool Flow::ends_items(const Region& slab) const {
  return slab.start.back() + slab.count.back() == options_.region.start.back() + options_.region.count.back();
}

std::span<const Drain> Flow::finished_by(const Region& slab) const {
  return pass_.grid.finishes(slab) ? drains_ : std::span<const Drain>{};
}

Flow::Note Flow::compute(const Region& slab, int slot, Index carry_room) {
  constexpr double seconds_between_carries = 0.25;
  Note note{{.gaps = std::vector<Index>(pass_.first_read)}};
  for (std::size_t i = 0; i < feeds_.size(); ++i) {
    steps_.place(pass_.read[i], feeds_[i].deliver(device_, slab, slot));
    note.tally.gaps.push_back(feeds_[i].new_gaps(slab));
  }
  for (std::size_t i = 0; i < drains_.size(); ++i)
    steps_.place(pass_.written[i], drains_[i].target(slab, slot));
  note.outcomes = steps_.run(device_, slab, options_.observers);
  for (StepObserver* observer : options_.observers) {
    if (auto addition = observer->end_slab(device_)) note.additions.push_back(std::move(addition));
  }
  note.tally.troubled_slabs = note.outcomes.empty() ? 0 : 1;
  const std::vector<graph::Output>& outputs = graph_.outputs();
  note.tally.outputs.resize(outputs.size());
  for (std::size_t i = 0; i < finished_by(slab).size(); ++i) {
    drains_[i].keep(device_, slab);
    const auto output = std::ranges::find(outputs, pass_.writes[i], &graph::Output::value);
    if (output != outputs.end())
      note.tally.outputs[output - outputs.begin()] = drains_[i].finish(device_, slab, slot);
  }
  if (!ends_items(slab) && since_carry_.seconds() >= seconds_between_carries) {
    note.carry = save_carry(slab, carry_room);
    since_carry_ = {};
  }
  device_.wait_for_kernels();
  return note;
}

std::vector<std::byte> Flow::save_carry(const Region& slab, Index room) const {
  const auto carries = steps_.carries(slab);
  if (total_size(carries) > room) return {};
  std::vector<std::byte> saved;
  for (const auto carry : carries) {
    saved.resize(saved.size() + carry.size());
    device_.copy_out(saved.data() + saved.size() - carry.size(), carry.data(), std::ssize(carry));
  }
  return saved;
}

}  // namespace crunch::stream
