#include "crunch/stream/job.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "crunch/h5/catalog.hpp"
#include "crunch/stream/budget.hpp"
#include "crunch/stream/digest.hpp"
#include "crunch/stream/flow.hpp"
#include "crunch/stream/result_arrays.hpp"
#include "crunch/stream/summary.hpp"
#include "crunch/stream/verify.hpp"
#include "crunch/sys/failure.hpp"

namespace crunch::stream {
namespace {

/// Each step runs on all ranks, and none begins before the one before it has succeeded on all.
class Job {
 public:
  Job(const JobOptions& options, const World& world)
      : options_(options), world_(world), inputs_(options.inputs), pool_(options.threads) {}

  Report run(const MakeOperation& make) try {
    world_.together([&] { open_inputs(make); });
    world_.together([&] { require_one_job(); });
    on_leader([&] { claim_output(); });
    if (world_.gather(static_cast<int>(report_.was_finished))[0] != 0) return report_;
    world_.together([&] { start_device(); });
    const Index carry_bytes = std::ranges::max(world_.gather(flow_->carry_bytes()));
    on_leader([&] { prepare_partial(carry_bytes); });
    world_.together([&] { compute(); });
    if (options_.verify) world_.together([&] { check_sample(); });
    const auto ranks = world_.gather(mine_);
    on_leader([&] { publish(ranks); });
    return report_;
  } catch (...) {
    const sys::Failure failure = sys::current_failure();
    const sys::ExitCode code = failure.code();
    const bool can_go_on =
        code == sys::ExitCode::stopped || (options_.resume && code != sys::ExitCode::mismatch);
    if (output_ && can_go_on && Journal::header_of(output_->partial())) output_->keep_partial();
    if (code == sys::ExitCode::stopped) {
      throw sys::Failure(code, fmt::format("{}; --resume goes on", failure.what()));
    }
    throw;
  }

 private:
  [[nodiscard]] std::string partial() const { return partial_path(options_.output.address.file); }
  [[nodiscard]] std::string spill_path() const {
    return fmt::format("{}-chunks-{}-", partial(), world_.rank());
  }

  void on_leader(const std::function<void()>& step) const {
    world_.together([&] {
      if (world_.is_leader()) step();
    });
  }

  void open_inputs(const MakeOperation& make) {
    operation_ = make(inputs_);
    const Layout& layout = operation_->layout();
    const Shape grain = grid_grain(layout, inputs_);
    const Share shard = options_.shard.value_or(Share{});
    shard_ = share_of(layout.grid(), grain, shard);
    share_ = share_of(shard_, grain, {world_.rank(), world_.size()});
    arrays_ = result_arrays(layout, shard_, inputs_, options_);
    inputs_identity_ = inputs_.identity();
    report_ = {options_.output.address.text(), arrays_[0].shape, layout.results[0].type};
    const std::string job = fmt::format("{} {} {} {}\n{}", options_.operation, operation_->settings(),
                                        report_.type.name(), options_.split, inputs_identity_);
    report_.facts = {{"operation", options_.operation},
                     {"inputs", inputs_.names()},
                     {"job", fmt::format("{:016x}", digest(job))}};
    if (options_.shard) report_.facts["shard"] = Shape{shard.index, shard.count};
    run_identity_ = fmt::format("{}\n{}/{} {}", job, shard.index, shard.count, options_.output.address.path);
  }

  void require_one_job() const {
    const auto keys = world_.gather(digest(run_identity_ + options_.output.address.file));
    if (std::ranges::count(keys, keys[0]) == world_.size()) return;
    throw InputError(
        "the ranks differ in their commands or inputs; with --no-mpi, each process runs a job of its own");
  }

  void claim_output() {
    for (const std::string& warning : inputs_.warnings()) sys::warn(warning);
    if (const auto finished = options_.resume ? finished_facts() : std::nullopt) {
      report_.facts = *finished;
      report_.facts["bytes_reused"] = report_.facts["bytes_out"];
      report_.was_finished = true;
      if (options_.verify && !finished->contains("verify_error")) {
        sys::warn("the result was finished without --verify, and stays unchecked");
      }
    } else {
      output_ = std::make_unique<Output>(options_.output, arrays_, inputs_.files());
    }
  }

  /// The attributes of the output, if it is this job's result already.
  [[nodiscard]] std::optional<h5::Attributes> finished_facts() const try {
    h5::Attributes facts;
    for (const h5::ResultArray& array : arrays_) {
      const auto entries = h5::list_datasets(options_.output.address.file, array.path);
      if (entries.size() != 1 || !entries[0].problem.empty()) return std::nullopt;
      const h5::Attributes& own = entries[0].report;
      if (facts.empty()) facts = own;
      if (h5::find<std::string>(own, "job") != h5::find<std::string>(report_.facts, "job") ||
          h5::find<Shape>(own, "shard") != h5::find<Shape>(report_.facts, "shard")) {
        return std::nullopt;
      }
    }
    return facts;
  } catch (const InputError&) {
    return std::nullopt;
  }

  void start_device() {
    device_ = std::make_unique<Device>(pool_);
    flow_ = std::make_unique<Flow>(
        *operation_, inputs_, *device_, pool_,
        FlowOptions{.shard = shard_,
                    .share = share_,
                    .memory = options_.memory.value_or(default_memory(world_.ranks_on_this_node())),
                    .split = options_.split,
                    .shows_progress = options_.shows_progress && world_.is_leader(),
                    .spill_path = spill_path()});
    if (output_) output_->require_room();
    flow_->allocate();
  }

  void prepare_partial(Index carry_bytes) {
    // Another version or another kind of device may round differently.
    const auto key = digest(
        fmt::format("{} {} {}\n{}", CRUNCH_VERSION, Device::name(), flow_->describe_kernel(), run_identity_));
    const auto found = options_.resume ? Journal::header_of(output_->partial()) : std::nullopt;
    if (found && found->key == key && found->ranks == world_.size()) {
      output_->adopt({found->offsets.begin(), found->offsets.end()});
      return;
    }
    if (found) {
      sys::warn(
          fmt::format("{} is from {}; starting anew", output_->partial().path(),
                      found->key == key ? "another number of ranks" : "other options, inputs or hardware"));
    }
    Journal::Header header{.key = key, .ranks = world_.size(), .carry_bytes = carry_bytes};
    if (operation_->layout().has_outcomes && shard_.size() > 0) header.outcomes = items_in(shard_);
    std::ranges::copy(output_->create(), header.offsets.begin());
    Journal::append_to(output_->partial(), header);
    // On a network file system, the other ranks see only what has been synced.
    if (world_.size() > 1) output_->partial().sync();
  }

  void compute() {
    mine_.startup_seconds = options_.output.clock.seconds();
    mine_.work = flow_->run(sys::File(partial(), O_RDWR), world_);
  }

  void check_sample() {
    const sys::Stopwatch clock;
    const sys::File file(partial(), O_RDONLY);
    mine_.verdict = verify(*operation_, inputs_, {file, arrays_, shard_, spill_path()}, share_);
    mine_.verify_seconds = clock.seconds();
  }

  void publish(const std::vector<RankSummary>& ranks) {
    if (inputs_.identity() != inputs_identity_) sys::warn("an input changed while it was being read");
    const RankSummary all = combine(ranks);
    warn_of_gaps(inputs_, all.work.tally);
    h5::Attributes facts = facts_of(all, options_.verify);
    facts.insert(report_.facts.begin(), report_.facts.end());
    facts.insert({{"backend", Device::backend()},
                  {"device", Device::name()},
                  {"plan", flow_->describe_kernel()},
                  {"slabs", flow_->describe_slabs()},
                  {"ranks", Index{world_.size()}},
                  {"bytes_in", flow_->input_bytes(shard_)},
                  {"bytes_out", flow_->result_bytes(shard_)}});
    if (operation_->layout().has_outcomes) add_outcomes(all.work.tally, facts);
    write_scales(operation_->layout(), shard_, arrays_.size(), *output_);
    report_.facts = output_->publish(facts, pool_);
  }

  void add_outcomes(const Tally& tally, h5::Attributes& facts) {
    facts.insert({{"failed", tally.failed}, {"ill_conditioned", tally.ill_conditioned}});
    if (tally.failed == 0) return;
    output_->list_failed(Outcomes(output_->partial(), shard_).failed_items(operation_->layout().batch));
  }

  const JobOptions& options_;
  const World& world_;
  Inputs inputs_;
  sys::ThreadPool pool_;
  std::unique_ptr<Operation> operation_;
  Region shard_;
  Region share_;
  std::vector<h5::ResultArray> arrays_;
  std::string inputs_identity_;
  /// The job, and the part of it that this output holds.
  std::string run_identity_;
  Report report_;
  std::unique_ptr<Output> output_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Flow> flow_;
  RankSummary mine_;
};

}  // namespace

Report run_job(const JobOptions& options, const MakeOperation& make, const World& world) {
  return Job(options, world).run(make);
}

}  // namespace crunch::stream
