#include "engine/session/in_slabs.hpp"

#include <algorithm>

#include "engine/job/progress_bar.hpp"
#include "engine/job/summary.hpp"
#include "engine/job/traffic.hpp"
#include "engine/language/program.hpp"
#include "engine/session/at_once.hpp"
#include "engine/stream/flow.hpp"

namespace crunch::session {
namespace {

class Computation final : public stream::Sink {
 public:
  Computation(const graph::Graph& graph, const std::vector<Origin*>& origins, Store& store,
              const job::JobOptions& options)
      : store_(store), inputs_({}) {
    for (Origin* origin : origins)
      inputs_.stream(origin->stored ? origin->stored->as_input() : *origin->file);
    job::JobOptions unshared = options;
    unshared.memory = store.working_memory();
    unshared.shard.reset();
    schedule_ = job::schedule_of({language::runnable(graph), ""}, inputs_, unshared, {});
    for (std::size_t i = 0; i < origins.size(); ++i) origins_[schedule_.graph.inputs()[i]] = origins[i];
    for (std::size_t p = 0; p < schedule_.passes.size(); ++p) {
      const graph::Pass& pass = schedule_.passes[p];
      for (std::size_t i = 0; i < pass.reads.size(); ++i) {
        last_passes_[pass.reads[i]] = p;
        reads_to_come_[pass.reads[i]] += share_read(pass, i);
      }
      all_bytes_ += job::input_bytes(schedule_, p, inputs_);
    }
    bar_.emplace(options.shows_progress && all_bytes_ > 0, all_bytes_);
  }

  std::vector<std::shared_ptr<Stored>> run() {
    for (std::size_t pass = 0; pass < schedule_.passes.size(); ++pass) run_pass(pass);
    bar_.reset();
    tell_gaps();
    std::vector<std::shared_ptr<Stored>> outputs;
    for (const graph::Output& output : schedule_.graph.outputs())
      outputs.push_back(computed_.at(output.value));
    return outputs;
  }

  void write(graph::ValueId value, int /*plane*/, const Region& region, const std::byte* elements) override {
    computed_.at(value)->write(region, elements);
  }

  void write_outcomes(graph::CallId call, const Region& /*region*/,
                      std::span<const Outcome> outcomes) override {
    require_factored(schedule_.graph.calls()[call], outcomes);
  }

  void reach(Progress progress) override { tally_ += progress.tally; }

  void show(double done) override {
    if (bytes_of_pass_ == 0) return;
    bar_->show((static_cast<double>(bytes_before_) + done * static_cast<double>(bytes_of_pass_)) /
               static_cast<double>(all_bytes_));
  }

 private:
  /// The part of an operand that a pass reads.
  [[nodiscard]] static double share_read(const graph::Pass& pass, std::size_t operand) {
    const graph::Binding& binding = pass.grid.operands[operand];
    return static_cast<double>(binding.part(pass.grid.region()).size()) /
           static_cast<double>(std::max<Index>(element_count(binding.shape), 1));
  }

  /// Room on the device for a copy of the datasets that a pass reads, if it is worth having.
  [[nodiscard]] std::shared_ptr<Stored> room_for_copy(const graph::Pass& pass, std::size_t operand) {
    const graph::ValueId id = pass.reads[operand];
    const graph::Value& value = schedule_.graph.value(id);
    const graph::Binding& binding = pass.grid.operands[operand];
    const Origin& origin = *origins_.at(id);
    const Index bytes = element_count(value.shape) * value.type.bytes();
    // The system caches the file, and reading it again costs a third of what filling fresh memory does.
    const bool is_cheap_to_read = !stream::Device::is_gpu() && origin.file->datasets[0]->decode_bytes() == 0;
    const double worthwhile = bytes <= 1 << 20 ? 0 : is_cheap_to_read ? 3.5 : 1.5;
    if (origin.reads + reads_to_come_[id] < worthwhile || share_read(pass, operand) < 1 ||
        binding.type != value.type || !stream::is_covered_by_slabs(binding) ||
        !store_.make_room(Place::device, bytes))
      return nullptr;
    return store_.make(value);
  }

  /// Says where the pass finds an operand. Copies that it makes are added to `copies`.
  [[nodiscard]] stream::Parts find_operand(const graph::Pass& pass, std::size_t operand,
                                           stream::Residency& residency,
                                           std::map<Origin*, std::shared_ptr<Stored>>& copies) {
    const graph::ValueId id = pass.reads[operand];
    Origin* const origin = origins_.contains(id) ? origins_.at(id) : nullptr;
    std::shared_ptr<Stored> stored = origin != nullptr ? origin->stored : computed_.at(id);
    if (stored && stored->value().type != pass.grid.operands[operand].type) {
      // Only what is read through the host is converted on its way.
      stored = converted_.emplace_back(stored->copied_to(store_.place_for(stored->bytes(), Place::host)));
    } else if (stored) {
      residency.read[operand] = stored->resident();
    }
    if (stored) return stored->as_input().parts();
    if (!copies[origin] && (copies[origin] = room_for_copy(pass, operand)))
      residency.filled[operand] = copies[origin]->resident();
    origin->reads += share_read(pass, operand);
    origin->bytes_read += job::bytes_of_read(schedule_, &pass - schedule_.passes.data(), operand, inputs_);
    reads_to_come_[id] -= share_read(pass, operand);
    return origin->file->parts();
  }

  void run_pass(std::size_t number) {
    const graph::Pass& pass = schedule_.passes[number];
    const Region all = pass.grid.region();
    // The store accounts for the residents. But a Flow ignores them if `bytes` is zero, so it gets 1.
    stream::Residency residency{.bytes = 1};
    residency.read.resize(pass.reads.size());
    residency.filled.resize(pass.reads.size());
    for (const graph::ValueId value : pass.writes)
      residency.written.push_back((computed_[value] = store_.make(schedule_.graph.value(value)))->resident());
    bytes_before_ += std::exchange(bytes_of_pass_, job::input_bytes(schedule_, number, inputs_));
    if (stream::yields(pass, all)) {
      std::map<Origin*, std::shared_ptr<Stored>> copies;
      std::vector<stream::Parts> reads;
      for (std::size_t i = 0; i < pass.reads.size(); ++i)
        reads.push_back(find_operand(pass, i, residency, copies));
      SharedDevice& shared = store_.shared_device();
      stream::Flow flow(
          schedule_.graph, pass, reads, shared.device(), shared.pool(),
          {.region = all, .memory = store_.working_memory(), .spill_path = store_.file_prefix() + "chunks-"});
      flow.allocate(residency);
      stream::StageSeconds seconds;
      flow.run(flow.take_up({0, {all}}), *this, seconds);
      for (auto& [origin, copy] : copies) origin->stored = std::move(copy);
    }
    converted_.clear();
    for (const graph::ValueId value : pass.reads) {
      if (last_passes_.at(value) == number && !schedule_.graph.is_output(value)) computed_.erase(value);
    }
  }

  /// Warns of an input's gaps only if this computation has found more of them than any before it.
  void tell_gaps() {
    Tally tally = job::at_full_length(tally_, schedule_);
    for (const graph::Pass& pass : schedule_.passes) {
      for (std::size_t i = 0; i < pass.reads.size(); ++i) {
        Index& gaps = tally.gaps[pass.first_read + i];
        if (gaps == 0) continue;
        Index& most = origins_.at(pass.reads[i])->gaps;
        if (std::exchange(most, std::max(most, gaps)) >= gaps) gaps = 0;
      }
    }
    std::ignore = job::tell_gaps(schedule_, inputs_, tally);
  }

  Store& store_;
  job::Inputs inputs_;
  job::Schedule schedule_;
  /// The keys of these maps are values of the schedule's graph, not of the session's.
  std::map<graph::ValueId, Origin*> origins_;
  std::map<graph::ValueId, std::shared_ptr<Stored>> computed_;
  std::map<graph::ValueId, std::size_t> last_passes_;
  std::map<graph::ValueId, double> reads_to_come_;
  std::vector<std::shared_ptr<Stored>> converted_;
  Tally tally_;
  std::optional<job::ProgressBar> bar_;
  /// Of the inputs.
  Index all_bytes_ = 0;
  Index bytes_before_ = 0;
  Index bytes_of_pass_ = 0;
};

}  // namespace

std::vector<std::shared_ptr<Stored>> compute_in_slabs(const graph::Graph& graph,
                                                      const std::vector<Origin*>& origins, Store& store,
                                                      const job::JobOptions& options) {
  return Computation(graph, origins, store, options).run();
}

}  // namespace crunch::session
