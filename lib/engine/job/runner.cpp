#include "engine/job/runner.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "engine/job/result_arrays.hpp"

namespace crunch::job {

namespace {

Region with_terms(Region region, Index first, Index last) {
  region.start.back() = first;
  region.count.back() = last - first;
  return region;
}

}  // namespace

class Runner::FileSink final : public stream::Sink {
 public:
  FileSink(Runner& runner, std::size_t round)
      : runner_(runner),
        schedule_(runner.schedule_),
        map_(runner.map_),
        file_(*runner.partial_),
        checkpoints_(*runner.checkpoints_),
        pass_(runner.rounds_[round].pass),
        bytes_before_(runner.rounds_[round].bytes_before),
        bytes_(runner.rounds_[round].bytes_in),
        all_bytes_(runner.all_bytes_in()) {}

  void write(graph::ValueId value, int plane, const Region& region, const std::byte* elements) override {
    if (const HostCopy* copy = runner_.keeper_ ? runner_.keeper_->place_on_host(value) : nullptr)
      return copy->store(region, elements);
    const auto [pass, binding] = schedule_.write_of(value);
    const Region held = schedule_.held(value);
    if (map_.is_in_annex(value)) bytes_spilled_ += region.size() * binding.type.bytes();
    // On a CPU the other threads have kernels to run.
    sys::ThreadPool* const helpers = stream::Device::is_gpu() ? &runner_.pool_ : nullptr;
    map_.elements(file_, value, plane)
        .write(region.within(held), elements, binding.part(schedule_.shares[pass]).within(held), helpers);
  }

  void write_outcomes(graph::CallId call, const Region& region, std::span<const Outcome> outcomes) override {
    map_.outcomes(file_, call).write(region, std::as_bytes(outcomes).data());
  }

  void write_piece(std::size_t sum, const Region& region, const std::byte* doubles) override {
    const sys::FileArray pieces = map_.pieces(file_, pass_, sum);
    pieces.write(region, doubles);
    if (const auto range = pieces.settled(region)) file_.start_write_back(range->offset, range->bytes);
  }

  void read_piece(std::size_t sum, const Region& region, std::byte* doubles) override {
    map_.pieces(file_, pass_, sum).read(select(region), doubles);
  }

  void settle(graph::ValueId value, const Region& region) override {
    if (!schedule_.graph.is_output(value)) return;
    for (int plane = 0; plane < planes_of(schedule_.graph.value(value).type, runner_.options_); ++plane) {
      const auto range = map_.elements(file_, value, plane).settled(region.within(schedule_.held(value)));
      if (range) checkpoints_.write_back(*range);
    }
  }

  [[nodiscard]] Index carry_room() const override { return checkpoints_.journal().header().carry_bytes; }

  void reach(Progress progress) override {
    const std::scoped_lock lock(runner_.progress_mutex_);
    checkpoints_.reach(std::move(progress));
    if (!runner_.is_ahead_of_disk_ && checkpoints_.is_due(0)) checkpoints_.record();
  }

  void approve() override {
    runner_.world_.give_up_if_another_failed();
    if (runner_.is_ahead_of_disk_ && checkpoints_.is_due(runner_.keeper_.value().unsaved_bytes()))
      runner_.checkpoint();
  }

  void show(double done) override {
    if (bytes_ == 0) return;
    runner_.bar_->show((static_cast<double>(bytes_before_) + done * static_cast<double>(bytes_)) /
                       static_cast<double>(all_bytes_));
  }

  [[nodiscard]] Index bytes_spilled() const { return bytes_spilled_; }

 private:
  Runner& runner_;
  const Schedule& schedule_;
  const PartialMap& map_;
  const sys::File& file_;
  output::Checkpoints& checkpoints_;
  std::size_t pass_;
  Index bytes_before_;
  Index bytes_;
  Index all_bytes_;
  Index bytes_spilled_ = 0;
};

std::string chunk_spill_path(const JobOptions& options, int rank) {
  return fmt::format("{}-chunks-{}-", output::partial_path(options.output.address.file), rank);
}

Runner::Runner(const Schedule& schedule, const Inputs& inputs, const JobOptions& options,
               const ranks::World& world, sys::ThreadPool& pool, PartialMap& map)
    : schedule_(schedule),
      inputs_(inputs),
      options_(options),
      world_(world),
      pool_(pool),
      map_(map),
      device_(pool),
      range_sampler_(schedule.graph) {
  if (options.verify) capture_.emplace(schedule, inputs, chunk_spill_path(options, world.rank()) + "verify");
  for (std::size_t pass = 0; pass < schedule.passes.size(); ++pass) plan(pass);
  if (schedule.passes.size() > 1) start_keeper();
}

void Runner::start_keeper() {
  // The ranks of a node may share one GPU.
  Index device_bytes = stream::usable_device_bytes() / world_.ranks_on_this_node();
  Index slab_bytes = 0;
  std::vector<Keeper::Round> rounds;
  std::map<graph::ValueId, stream::Parts> sources;
  for (const Round& round : rounds_) {
    device_bytes = std::min(device_bytes, round.flow->device_bytes());
    slab_bytes = std::max(slab_bytes, round.flow->needed_bytes());
    rounds.push_back({round.pass, round.region});
    for (const graph::ValueId value : schedule_.passes[round.pass].reads) sources[value] = sources_of(value);
  }
  // --verify reads back what went into the partial file when all passes have run.
  keeper_.emplace(schedule_, std::move(rounds), std::move(sources), map_,
                  Keeper::Options{.room = device_bytes - slab_bytes,
                                  .host_room = stream::Device::is_gpu() ? options_.memory - slab_bytes : 0,
                                  .slab_bytes = slab_bytes,
                                  .has_other_ranks = world_.size() > 1,
                                  .frees_disk = world_.is_leader() && !options_.verify});
}

stream::Parts Runner::sources_of(graph::ValueId value) {
  if (const auto input = schedule_.input_of(value)) return inputs_.streamed()[*input].parts();
  return {&kept_.try_emplace(value, schedule_.graph.value(value), schedule_.held(value)).first->second};
}

void Runner::allocate() {
  if (rounds() == 1) rounds_[0].flow->allocate();
}

std::string Runner::slabs() const {
  std::string text;
  for (const std::string& of_pass : slabs_) text += (text.empty() ? "" : "; ") + of_pass;
  return text;
}

/// Decides whether the ranks share the summed axis of a pass. If so, it returns the term at which each of
/// them begins.
Shape Runner::share_sums(std::size_t pass) {
  const graph::Pass& own = schedule_.passes[pass];
  Shape borders = ranks::borders_of_sum(schedule_.regions[pass], grain_of(schedule_.graph, own, inputs_),
                                        own.grid.sum.block, world_.size());
  if (borders.empty() || (capture_ && capture_->copies_from(pass))) return {};
  const std::vector<Shape> shapes =
      stream::SharedSums(stream::Steps(schedule_.graph, own), borders).piece_shapes();
  map_.add_pieces(pass, shapes);
  return shapes.empty() ? Shape{} : borders;
}

void Runner::plan(std::size_t pass) {
  std::vector<stream::Parts> reads;
  for (const graph::ValueId value : schedule_.passes[pass].reads) reads.push_back(sources_of(value));
  const Shape borders = share_sums(pass);
  stream::StepObservers observers{&range_sampler_};
  if (capture_) observers.push_back(&*capture_);
  const auto add_round = [&](const Region& region, Index bytes_in) -> const stream::Flow& {
    const stream::FlowOptions flow{region,         options_.memory,
                                   options_.split, chunk_spill_path(options_, world_.rank()),
                                   borders,        observers};
    rounds_.push_back({pass, region, bytes_in, all_bytes_in(),
                       std::make_unique<stream::Flow>(schedule_.graph, schedule_.passes[pass], reads, device_,
                                                      pool_, flow)});
    return *rounds_.back().flow;
  };
  const Region& all = schedule_.regions[pass];
  const Region& share = schedule_.shares[pass];
  const stream::Flow& first =
      add_round(borders.empty() ? share : with_terms(all, borders[world_.rank()], borders[world_.rank() + 1]),
                input_bytes(schedule_, pass, inputs_));
  if (!borders.empty())
    add_round(share.size() == 0 ? share : with_terms(share, borders.back(), all.count.back()), 0);
  kernels_ += (pass == 0 ? "" : "; ") + first.describe_kernels();
  slabs_.push_back(first.describe_slabs());
}

Index Runner::carry_bytes() const {
  Index bytes = 0;
  for (const Round& round : rounds_) bytes = std::max(bytes, round.flow->carry_bytes());
  return bytes;
}

/// A network file system shows what other ranks wrote only to those who open the file after them.
void Runner::open_partial(std::uint64_t key) {
  checkpoints_.reset();
  partial_.emplace(output::partial_path(options_.output.address.file), O_RDWR);
  checkpoints_.emplace(*partial_, world_.rank(), Progress{0, {rounds_[0].region}});
  if (checkpoints_->journal().header().key != key)
    throw InputError(
        fmt::format("another run has taken over {}; nothing was published", options_.output.address.file));
  map_.locate(checkpoints_->journal());
  for (auto& [value, source] : kept_) source.attach(map_.elements(*partial_, value));
}

void Runner::count_reuse(const Round& round, const std::vector<Region>& remaining) {
  const auto terms = static_cast<double>(schedule_.passes[round.pass].grid.region().count.back());
  const auto worth = [&](const Region& region) {
    return static_cast<double>(output_bytes(schedule_, round.pass, region)) *
           (static_cast<double>(region.count.back()) / terms);
  };
  double done = worth(round.region);
  for (const Region& region : remaining) done -= worth(region);
  work_.bytes_reused += std::llround(done);
}

void Runner::checkpoint() {
  const std::scoped_lock lock(progress_mutex_);
  if (!keeper_) {
    checkpoints_->record();
    return;
  }
  work_.bytes_spilled += keeper_->save(device_, *partial_);
  is_ahead_of_disk_ = keeper_->is_ahead_of_disk();
  if (checkpoints_->record()) keeper_->free_disk(*partial_);
}

void Runner::begin_round(std::size_t round, bool is_begun) {
  const Round& own = rounds_[round];
  const stream::Residency residency = keeper_ ? keeper_->begin(round, is_begun) : stream::Residency{};
  if (rounds() > 1) own.flow->allocate(residency);
  if (!keeper_) return;
  if (round == 0 || rounds_[round - 1].pass != own.pass) slabs_[own.pass] = own.flow->describe_slabs();
  if (capture_)
    capture_->copy_also(own.pass, [&](graph::ValueId value) { return keeper_->has_original(value); });
  is_ahead_of_disk_ = keeper_->is_ahead_of_disk();
  if (keeper_->wastes_disk()) checkpoint();
  const double share = static_cast<double>(own.region.size()) /
                       static_cast<double>(std::max<Index>(schedule_.regions[own.pass].size(), 1));
  for (std::size_t i = 0; i < schedule_.passes[own.pass].reads.size(); ++i) {
    if (keeper_->spares_read(i))
      work_.bytes_not_read +=
          std::llround(share * static_cast<double>(bytes_of_read(schedule_, own.pass, i, inputs_)));
  }
}

void Runner::run(std::size_t round, std::uint64_t key) {
  // The round before must free its work space before this one takes its own.
  if (round > 0) rounds_[round - 1].flow.reset();
  const Round& own = rounds_[round];
  const bool is_last = round + 1 == rounds();
  if (round == 0 || world_.size() > 1) open_partial(key);
  if (round == 0) bar_.emplace(options_.shows_progress && world_.is_leader(), all_bytes_in());
  const Progress& latest = checkpoints_->latest();
  if (round == 0 && keeper_ && capture_ && (latest.round > 0 || latest.remaining.empty())) {
    const std::size_t next = latest.round + (latest.remaining.empty() ? 1 : 0);
    capture_->forget_kept_values_before(next < rounds() ? rounds_[next].pass : schedule_.passes.size());
  }
  if (std::cmp_greater(latest.round, round)) return count_reuse(own, {});
  Progress from{static_cast<Index>(round), {own.region}};
  if (latest.round == from.round) from = {from.round, latest.remaining, {}, latest.carry};

  begin_round(round, from.remaining != std::vector{own.region});
  from = own.flow->take_up(from);
  count_reuse(own, from.remaining);
  try {
    FileSink sink(*this, round);
    own.flow->run(from, sink, work_.seconds);
    work_.bytes_spilled += sink.bytes_spilled();
  } catch (const SystemError&) {
    // After a failed write, a sync that succeeds proves nothing.
    throw;
  } catch (...) {
    checkpoint();
    throw;
  }
  if (is_last) bar_.reset();
  if (is_last) work_.tally = checkpoints_->latest().tally;
  const sys::Stopwatch syncing;
  // After the last round no value is needed any more, so none has to be saved.
  if (is_last || world_.size() > 1) checkpoints_->record();
  work_.seconds.write += syncing.seconds();
}

}  // namespace crunch::job
