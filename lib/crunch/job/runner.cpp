#include "crunch/job/runner.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "crunch/job/result_arrays.hpp"

namespace crunch::job {

namespace {

/// Booleans or integers, from the reals that kernels keep them in.
std::vector<std::byte> as_stored(const std::byte* reals, Index count, Type type, Kind kind) {
  std::vector<std::byte> stored(count * stored_element_bytes(kind, type));
  for (Index i = 0; i < count; ++i) {
    const double value =
        type.is_double ? reinterpret_cast<const double*>(reals)[i] : reinterpret_cast<const float*>(reals)[i];
    if (kind == Kind::boolean) {
      stored[i] = std::byte{value != 0};
    } else if (std::abs(value) <= 0x1p53) {
      reinterpret_cast<Index*>(stored.data())[i] = static_cast<Index>(value);
    } else {
      throw InputError(fmt::format(
          "an integer result is {}, but integers are exact only up to 2^53; compute it in floats", value));
    }
  }
  return stored;
}

}  // namespace

class Runner::FileSink final : public stream::Sink {
 public:
  FileSink(Runner& runner, std::size_t pass, const PartialMap& map)
      : runner_(runner),
        schedule_(runner.schedule_),
        map_(map),
        file_(*runner.partial_),
        checkpoints_(*runner.checkpoints_),
        bytes_before_(std::reduce(runner.bytes_in_.begin(), runner.bytes_in_.begin() + pass)),
        bytes_(runner.bytes_in_[pass]),
        all_bytes_(std::reduce(runner.bytes_in_.begin(), runner.bytes_in_.end())) {}

  void write(graph::ValueId value, int plane, const Region& region, const std::byte* elements) override {
    const auto [pass, binding] = schedule_.write_of(value);
    const Region held = schedule_.held(value);
    const auto output = std::ranges::find(schedule_.graph.outputs(), value, &graph::Output::value);
    std::vector<std::byte> integers;
    if (output != schedule_.graph.outputs().end() && output->kind != Kind::floating) {
      integers = as_stored(elements, region.size(), binding.type, output->kind);
      elements = integers.data();
    }
    map_.elements(file_, value, plane)
        .write(region.within(held), elements, binding.part(schedule_.shares[pass]).within(held));
  }

  void write_outcomes(graph::CallId call, const Region& region, std::span<const Outcome> outcomes) override {
    map_.outcomes(file_, call).write(region, std::as_bytes(outcomes).data());
  }

  void settle(graph::ValueId value, const Region& region) override {
    if (!schedule_.graph.is_output(value)) return;
    for (int plane = 0; plane < planes_of(schedule_.graph.value(value).type, runner_.options_); ++plane) {
      const auto range = map_.elements(file_, value, plane).settled(region.within(schedule_.held(value)));
      if (range) checkpoints_.write_back(*range);
    }
  }

  [[nodiscard]] Index carry_room() const override { return checkpoints_.journal().header().carry_bytes; }
  void reach(stream::Progress progress) override { checkpoints_.reach(std::move(progress)); }
  [[nodiscard]] stream::Inspector* inspector() override {
    return runner_.checker_ ? &*runner_.checker_ : nullptr;
  }
  void approve() override { runner_.world_.give_up_if_another_failed(); }

  void show(double done) override {
    if (bytes_ == 0) return;
    runner_.bar_->show((static_cast<double>(bytes_before_) + done * static_cast<double>(bytes_)) /
                       static_cast<double>(all_bytes_));
  }

 private:
  Runner& runner_;
  const Schedule& schedule_;
  const PartialMap& map_;
  const sys::File& file_;
  output::Checkpoints& checkpoints_;
  Index bytes_before_;
  Index bytes_;
  Index all_bytes_;
};

Index input_bytes(const Schedule& schedule, std::size_t pass, const Inputs& inputs) {
  const graph::Pass& own = schedule.passes[pass];
  Index bytes = 0;
  for (std::size_t i = 0; i < own.reads.size() && schedule.regions[pass].size() > 0; ++i) {
    const auto input = schedule.input_of(own.reads[i]);
    if (!input) continue;
    bytes += own.grid.operands[i].part(schedule.regions[pass]).size() *
             stream::stored_element_bytes(inputs.streamed()[*input].parts());
  }
  return bytes;
}

Index output_bytes(const Schedule& schedule, std::size_t pass, const Region& region) {
  Index bytes = 0;
  for (const graph::Output& output : schedule.graph.outputs()) {
    const Schedule::Write write = schedule.write_of(output.value);
    if (write.pass == pass && region.size() > 0)
      bytes += write.binding.part(region).size() * stored_element_bytes(output.kind, write.binding.type);
  }
  return bytes;
}

std::string chunk_spill_path(const JobOptions& options, int rank) {
  return fmt::format("{}-chunks-{}-", output::partial_path(options.output.address.file), rank);
}

Runner::Runner(const Schedule& schedule, const Inputs& inputs, const JobOptions& options,
               const ranks::World& world, sys::ThreadPool& pool)
    : schedule_(schedule), options_(options), world_(world), device_(pool) {
  for (std::size_t p = 0; p < schedule.passes.size(); ++p) {
    std::vector<stream::Parts> reads;
    for (const graph::ValueId value : schedule.passes[p].reads) {
      if (const auto input = schedule.input_of(value)) {
        reads.push_back(inputs.streamed()[*input].parts());
      } else {
        reads.push_back(
            {&kept_.try_emplace(value, schedule.graph.value(value), schedule.held(value)).first->second});
      }
    }
    flows_.push_back(std::make_unique<stream::Flow>(
        schedule.graph, schedule.passes[p], reads, device_, pool,
        stream::FlowOptions{.region = schedule.shares[p],
                            .memory = options.memory,
                            .split = options.split,
                            .spill_path = chunk_spill_path(options, world.rank())}));
    kernels_ += (p == 0 ? "" : "; ") + flows_[p]->describe_kernels();
    slabs_ += (p == 0 ? "" : "; ") + flows_[p]->describe_slabs();
    bytes_in_.push_back(input_bytes(schedule, p, inputs));
  }
  if (options.verify && !schedule.is_one_node())
    checker_.emplace(schedule.graph, chunk_spill_path(options, world.rank()));
}

Index Runner::carry_bytes() const {
  Index bytes = 0;
  for (const auto& flow : flows_) bytes = std::max(bytes, flow->carry_bytes());
  return bytes;
}

/// A network file system shows what other ranks wrote only to those who open the file after them.
void Runner::open_partial(PartialMap& map) {
  checkpoints_.reset();
  partial_.emplace(output::partial_path(options_.output.address.file), O_RDWR);
  checkpoints_.emplace(*partial_, world_.rank(), stream::Progress{0, {schedule_.shares[0]}});
  map.locate(checkpoints_->journal());
  for (auto& [value, source] : kept_) source.attach(map.elements(*partial_, value));
}

void Runner::count_reuse(std::size_t pass, const std::vector<Region>& remaining) {
  const auto terms = static_cast<double>(schedule_.passes[pass].grid.region().count.back());
  double to_do = 0;
  for (const Region& region : remaining) {
    to_do += static_cast<double>(output_bytes(schedule_, pass, region)) *
             static_cast<double>(region.count.back()) / terms;
  }
  work_.bytes_reused += output_bytes(schedule_, pass, schedule_.shares[pass]) - std::llround(to_do);
}

void Runner::run(std::size_t pass, PartialMap& map) {
  const bool is_awaited = world_.size() > 1 || pass + 1 == flows_.size();
  if (pass == 0 || world_.size() > 1) open_partial(map);
  if (pass == 0)
    bar_.emplace(options_.shows_progress && world_.is_leader(),
                 std::reduce(bytes_in_.begin(), bytes_in_.end()));
  stream::Progress from = checkpoints_->latest();
  work_.tally = from.tally;
  if (std::cmp_greater(from.pass, pass)) return count_reuse(pass, {});
  if (std::cmp_less(from.pass, pass)) from = {static_cast<Index>(pass), {schedule_.shares[pass]}, from.tally};

  // The work space of the passes before goes first.
  for (std::size_t before = 0; before < pass; ++before) flows_[before].reset();
  if (pass > 0) flows_[pass]->allocate();
  from = flows_[pass]->take_up(from);
  count_reuse(pass, from.remaining);
  try {
    FileSink sink(*this, pass, map);
    work_.tally = flows_[pass]->run(from, sink, work_.seconds);
  } catch (const SystemError&) {
    // After a failed write, a sync that succeeds proves nothing.
    throw;
  } catch (...) {
    checkpoints_->record();
    throw;
  }
  if (pass + 1 == flows_.size()) bar_.reset();
  const sys::Stopwatch syncing;
  if (is_awaited) checkpoints_->record();
  work_.seconds.write += syncing.seconds();
}

}  // namespace crunch::job
