#include "engine/job/job.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/sys/failure.hpp"
#include "engine/job/finished.hpp"
#include "engine/job/result_arrays.hpp"
#include "engine/job/summary.hpp"
#include "engine/ops/scans/nan_searches.hpp"
#include "files/publishing/digest.hpp"
#include "files/publishing/outcomes.hpp"

namespace crunch::job {
namespace {

using output::Journal;
using stream::Device;

/// Each step runs on all ranks, and none begins before the one before it has succeeded on all.
class Job {
 public:
  Job(const JobOptions& options, const ranks::World& world)
      : options_(options), world_(world), inputs_(options.inputs), pool_(options.threads) {}

  output::Report run(const MakeTask& make) try {
    if (is_finished_after([&] { look_in_own_file(); })) return report_;
    world_.together([&] { open_inputs(make); });
    world_.together([&] { require_one_job(); });
    if (is_finished_after([&] { claim_output(); })) return report();
    world_.together([&] { start_device(); });
    const Index carry_bytes = std::ranges::max(world_.gather(runner_->carry_bytes()));
    const std::uint64_t key = world_.gather(journal_key())[0];
    on_leader([&] { prepare_partial(carry_bytes, key); });
    const double startup_seconds = options_.output.clock.seconds() - script_.seconds;
    for (std::size_t round = 0; round < runner_->rounds(); ++round) {
      world_.together([&] { runner_->run(round, key); });
    }
    const RankSummary all = combine({startup_seconds, runner_->work()}, *schedule_, world_);
    on_leader([&] { require_sound_values(all.work.tally); });
    if (options_.verify) check_sample();
    on_leader([&] { publish(all); });
    return report();
  } catch (...) {
    const sys::Failure failure = sys::current_failure();
    const sys::ExitCode code = failure.code();
    const bool can_go_on =
        code == sys::ExitCode::stopped ||
        (options_.resume && code != sys::ExitCode::mismatch && !ops::asks_for_search(failure));
    if (output_ && can_go_on && !is_work_spoilt_ && Journal::header_of(output_->partial()))
      output_->keep_partial();
    if (code == sys::ExitCode::stopped) {
      throw sys::Failure(code, fmt::format("{}; --resume goes on", failure.what()));
    }
    throw;
  }

 private:
  [[nodiscard]] output::Report report() {
    report_.files = inputs_.listed_files();
    return std::move(report_);
  }

  void on_leader(const std::function<void()>& step) const {
    world_.together([&] {
      if (world_.is_leader()) step();
    });
  }

  [[nodiscard]] bool is_finished_after(const std::function<void()>& leaders_step) const {
    on_leader(leaders_step);
    return world_.gather(static_cast<int>(report_.was_finished))[0] != 0;
  }

  void take_as_finished(output::Report report) {
    report_ = std::move(report);
    report_.facts["bytes_reused"] = report_.facts["bytes_out"];
    report_.was_finished = true;
  }

  void look_in_own_file() {
    if (!options_.resume || !options_.output.append) return;
    if (auto report = finished_in_own_file(options_)) take_as_finished(std::move(*report));
  }

  void open_inputs(const MakeTask& make) {
    Task task = make(inputs_);
    warnings_ = std::move(task.warnings);
    schedule_ = schedule_of(task, inputs_, options_, {world_.rank(), world_.size()});
    arrays_ = result_arrays(*schedule_, options_);
    map_.emplace(*schedule_, options_);
    const Type type = schedule_->graph.value(schedule_->graph.outputs()[0].value).type;
    facts_ = own_file_facts(options_, inputs_, arrays_);
    const std::string job = fmt::format("{} {} {} {}\n{}", options_.operation, task.settings, type.name(),
                                        options_.split, inputs_.identity());
    facts_.insert({{"operation", options_.operation},
                   {"inputs", inputs_.names()},
                   {"request", options_.request},
                   {"job", output::digest_text(job)}});
    if (!task.program.empty())
      facts_.insert({{"program", task.program}, {"passes", schedule_->pass_numbers().back()}});
    is_script_ = task.script.has_value();
    script_ = task.script.value_or(ScriptFacts{});
    if (task.script) facts_.insert({{"host_calls", script_.host_calls}, {"seconds_script", script_.seconds}});
    const ranks::Share shard = options_.shard.value_or(ranks::Share{});
    if (options_.shard) facts_["shard"] = Shape{shard.index, shard.count};
    run_identity_ = schedule_->signature() +
                    fmt::format("{}\n{}/{} {}", job, shard.index, shard.count, options_.output.address.path);
  }

  void require_one_job() const {
    const auto gpus = world_.gather(static_cast<int>(Device::is_gpu()));
    if (std::ranges::count(gpus, gpus[0]) < world_.size())
      throw InputError("only some of the ranks have a GPU, so their bits would differ; use --device cpu");
    const auto keys = world_.gather(output::digest(run_identity_ + options_.output.address.file));
    if (std::ranges::count(keys, keys[0]) == world_.size()) return;
    throw InputError(
        "the ranks differ in their commands or inputs; with --no-mpi, each process runs a job of its own");
  }

  void claim_output() {
    if (auto report = options_.resume ? finished_result(options_, arrays_, facts_) : std::nullopt) {
      take_as_finished(std::move(*report));
    } else {
      output_ = std::make_unique<output::Output>(options_.output, arrays_, inputs_.files());
      output_->list_files(inputs_.listed_files());
    }
    for (const std::string& warning : inputs_.warnings()) sys::warn(warning);
    for (const std::string& warning : warnings_) sys::warn(warning);
  }

  void start_device() {
    runner_.emplace(*schedule_, inputs_, options_, world_, pool_, *map_);
    if (output_) output_->require_room(runner_->annex_room());
    runner_->allocate();
  }

  /// Another version or another kind of device may round differently, so they are part of it.
  [[nodiscard]] std::uint64_t journal_key() const {
    return output::digest(
        fmt::format("{} {} {}\n{}", CRUNCH_VERSION, Device::name(), runner_->kernels(), run_identity_));
  }

  void prepare_partial(Index carry_bytes, std::uint64_t key) {
    const auto found = options_.resume ? Journal::header_of(output_->partial()) : std::nullopt;
    // The annex differs if --verify has come or gone, and with it the sharing of a program's sums.
    if (found && found->key == key && found->ranks == world_.size() &&
        found->annex_bytes == map_->annex_bytes()) {
      output_->adopt(Journal(output_->partial(), 0).dataset_offsets());
      return;
    }
    if (found) {
      sys::warn(fmt::format("{} is from {}; starting anew", output_->partial().path(),
                            found->key == key && found->ranks != world_.size()
                                ? "another number of ranks"
                                : "other options, inputs or hardware"));
    }
    const Journal::Header header{.key = key,
                                 .ranks = world_.size(),
                                 .carry_bytes = carry_bytes,
                                 .counts = std::ssize(at_full_length({}, *schedule_).numbers()),
                                 .annex_bytes = map_->annex_bytes()};
    Journal::append_to(output_->partial(), header, output_->create());
    // On a network file system, the other ranks see only what has been synced.
    if (world_.size() > 1) output_->partial().sync();
  }

  void require_unchanged_inputs() {
    const std::optional<std::string> changed = inputs_.changed_file();
    if (!changed) return;
    is_work_spoilt_ = true;
    throw InputError(
        fmt::format("the input {} changed while it was being read, so nothing was published; run again once "
                    "it is written",
                    *changed));
  }

  void require_sound_values(const Tally& tally) {
    require_unchanged_inputs();
    // One shard's part of the sample may be unlike the others, so `merge` judges them together.
    if (options_.shard && options_.shard->count > 1) return;
    const std::optional<std::string> error = output::range_error(sampled_calls(*schedule_, tally));
    if (!error) return;
    is_work_spoilt_ = true;
    if (options_.verify) throw sys::Failure(sys::ExitCode::mismatch, "--verify failed: " + *error);
    throw InputError(*error);
  }

  void check_sample() {
    const sys::Stopwatch clock;
    Verdict verdict;
    world_.together([&] {
      const sys::File file(output::partial_path(options_.output.address.file), O_RDONLY);
      verdict = verify(*schedule_,
                       {inputs_, file, *map_, runner_->capture(), chunk_spill_path(options_, world_.rank())},
                       pool_);
    });
    facts_.merge(facts_of(verdict, clock.seconds(), world_));
  }

  void add_counts(const Tally& tally) {
    const std::map<std::string, h5::Attributes> counts = counts_of_results(*schedule_, tally);
    Index order = 0;
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      output_->add_attributes(i, counts.at(arrays_[i].result));
      order += i > 0 && arrays_[i].result != arrays_[i - 1].result ? 1 : 0;
      if (schedule_->writes_group) output_->add_attributes(i, {{output::order_attribute, order}});
    }
    if (options_.shard)
      output_->add_attributes(
          0, {{output::range_attribute, output::as_lines(sampled_calls(*schedule_, tally))}});
  }

  void publish(const RankSummary& all) {
    output_->reopen_partial();
    add_counts(all.work.tally);
    Index bytes_in = script_.bytes_read - all.work.bytes_not_read;
    Index bytes_out = 0;
    for (std::size_t pass = 0; pass < schedule_->passes.size(); ++pass) {
      bytes_in += input_bytes(*schedule_, pass, inputs_);
      bytes_out += output_bytes(*schedule_, pass, schedule_->regions[pass]);
    }
    h5::Attributes facts = facts_of(all);
    facts.merge(facts_);
    facts.insert({{"backend", Device::backend()},
                  {"device", Device::name()},
                  {"plan", runner_->kernels()},
                  {"slabs", runner_->slabs()},
                  {"ranks", Index{world_.size()}},
                  {"shared_sums", static_cast<Index>(runner_->rounds() - schedule_->passes.size())},
                  {"bytes_in", bytes_in},
                  {"bytes_out", bytes_out},
                  {"gaps", script_.gaps + tell_gaps(*schedule_, inputs_, all.work.tally)},
                  {"input_changed", Index{0}}});
    if (!schedule_->program.empty()) facts["bytes_spilled"] = all.work.bytes_spilled;
    if (schedule_->has_outcomes()) add_outcomes(all.work.tally, facts);
    report_ = output_->publish(facts, pool_, [&] { require_unchanged_inputs(); });
  }

  void add_outcomes(const Tally& tally, h5::Attributes& facts) {
    const std::vector<graph::Call>& calls = schedule_->graph.calls();
    const bool is_program = !schedule_->program.empty();
    Index failed = 0;
    Index right_sides = 0;
    Index ill_conditioned = 0;
    std::vector<std::string> failed_calls;
    for (graph::CallId call = 0; call < std::ssize(calls) && tally.troubled_slabs > 0; ++call) {
      const auto& outcomes = calls[call].node->grid().outcomes;
      if (!outcomes) continue;
      output::Troubles troubles =
          output::troubles_in(map_->outcomes(output_->partial(), call), outcomes->shape);
      // In a program, as in NumPy, a NaN among the right-hand sides just passes through.
      const Index count = std::ssize(troubles.failed) - (is_program ? troubles.bad_right_sides : 0);
      if (count > 0) failed_calls.push_back(fmt::format("{} in {}", count, calls[call].name));
      failed += count;
      ill_conditioned += troubles.ill_conditioned;
      if (is_program) continue;
      right_sides = troubles.bad_right_sides;
      output_->list_failed(std::move(troubles.failed));
    }
    if (failed > 0 && is_script_) {
      is_work_spoilt_ = true;
      throw NotFactored(fmt::format("{}", fmt::join(failed_calls, ", ")));
    }
    facts.insert(
        {{"failed", failed}, {"failed_right_sides", right_sides}, {"ill_conditioned", ill_conditioned}});
    if (is_program) facts["failed_calls"] = failed_calls;
  }

  const JobOptions& options_;
  const ranks::World& world_;
  Inputs inputs_;
  sys::ThreadPool pool_;
  std::vector<std::string> warnings_;
  std::optional<Schedule> schedule_;
  std::vector<h5::ResultArray> arrays_;
  std::optional<PartialMap> map_;
  /// A text that names the job, its passes, and the shard of it that this output holds.
  std::string run_identity_;
  /// What the report will say, as far as it is known.
  h5::Attributes facts_;
  bool is_script_ = false;
  ScriptFacts script_;
  output::Report report_;
  std::unique_ptr<output::Output> output_;
  std::optional<Runner> runner_;
  /// Whether the partial file holds values that no later run could use.
  bool is_work_spoilt_ = false;
};

}  // namespace

output::Report run_job(const JobOptions& options, const MakeTask& make, const ranks::World& world) try {
  return Job(options, world).run(make);
} catch (const std::exception& error) {
  if (!ops::asks_for_search(error) || (options.shard && options.shard->count > 1)) throw;
  return Job(options, world).run([&](Inputs& inputs) {
    Task task = make(inputs);
    task.graph = ops::searching_all_samples(task.graph);
    return task;
  });
}

}  // namespace crunch::job
