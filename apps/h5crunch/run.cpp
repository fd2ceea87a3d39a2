#include <fmt/core.h>

#include <algorithm>

#include "engine/session/turn.hpp"
#include "job_options.hpp"
#include "program_options.hpp"
#include "python_session.hpp"
#include "report.hpp"

namespace crunch::app {
namespace {

/// One run of a script, on one rank.
class ScriptRun {
 public:
  ScriptRun(Arguments arguments, const ranks::World& world) : arguments_(std::move(arguments)) {
    for (const char* option : {"--save", "--json", "--verify", "--shard", "--resume", "--append"}) {
      if (arguments_.has(option)) require_output(arguments_);
    }
    for (const std::string& word : arguments_.values["WORD"]) {
      if (!binding_of(word).number) require_output(arguments_);
    }
    path_ = arguments_.text("SCRIPT");
    if (path_ == "-") throw InputError("the script must be a file");
    // The text, and not the path, says whether a finished result is this command's.
    arguments_.values["SCRIPT"] = {read_program(path_)};
    options_ = job_of(with_some_output(arguments_), world);
    if (arguments_.has("--output") && !arguments_.has("--explain") && !options_.resume)
      output::require_vacant(options_.output);
  }

  /// Leaves what the script's results still need.
  void execute(const session::RunScript& run_script) {
    session_ = std::make_shared<PythonSession>(arguments_, options_, spill_prefix(arguments_, options_));
    session::Script given = script();
    const sys::Stopwatch clock;
    const session::Ending ending = run_script(std::move(given));
    if (ending.exit_code != 0) {
      const auto code = static_cast<sys::ExitCode>(ending.exit_code);
      throw sys::Failure(code, code == sys::ExitCode::stopped ? "stopped by a signal; --resume goes on"
                                                              : path_ + " failed, so nothing was written");
    }
    if (!has_job()) return;
    if (ending.results.empty())
      throw InputError(path_ + " leaves no array to write; name its results with --save");
    const session::Turn turn;
    for (const auto& [name, array] : ending.results)
      list(name, {.sort = session::Item::Sort::array, .array = array});
    left_ = session_->remainder(ending.results, options_);
    left_.task.script.value().seconds = clock.seconds();
    left_.task.program = arguments_.text("SCRIPT");
    // The output must replace none of the inputs, whether or not the results come from it.
    std::erase(left_.files, files_);
    left_.files.insert(left_.files.begin(), files_);
    results_ = ending.results;
  }

  /// Without one, the script is run for what it prints and writes itself.
  [[nodiscard]] bool has_job() const { return arguments_.has("--output") || arguments_.has("--explain"); }

  /// The line that stands for a job's summary.
  [[nodiscard]] std::string summary() const {
    std::string line = fmt::format("run: {} in {:.2f} s", path_, arguments_.clock.seconds());
    const std::vector<std::string>& calls = session_->host_calls();
    for (std::size_t i = 0; i < calls.size(); ++i) line += (i == 0 ? "; on the host: " : ", ") + calls[i];
    return line;
  }

  [[nodiscard]] std::string explanation() const {
    job::Inputs inputs(options_.inputs);
    return names_ + explain_passes(left_(inputs), inputs, options_);
  }

  /// What is kept and the passes follow from the memory, so all ranks must have the same.
  void agree_on_memory(const ranks::World& world) {
    options_.memory = std::ranges::min(world.gather(session_ ? left_.memory : options_.memory));
  }

  [[nodiscard]] output::Report finish(const ranks::World& world) const {
    return job::run_job(options_, std::cref(left_), world);
  }

 private:
  [[nodiscard]] session::Script script() {
    const session::Turn turn;
    files_ = std::make_shared<job::Inputs>(options_.inputs);
    session::Script script{session_, path_, {}, saved_names(arguments_), has_job()};
    for (const std::string& word : arguments_.values["WORD"]) {
      const auto [name, address, number] = binding_of(word);
      if (std::ranges::count(script.given, name, [](const auto& given) { return given.first; }) > 0)
        throw InputError(name + " is given twice");
      if (!number) files_->open_loosely(address);
      script.given.emplace_back(name, number ? session_->item_for(*number)
                                             : session::Item{.sort = session::Item::Sort::array,
                                                             .array = session_->last_input_of(
                                                                 files_, arguments_.has("--precision"))});
      list(name, script.given.back().second);
    }
    return script;
  }

  void list(const std::string& name, const session::Item& item) {
    const std::string about = session_->source_for(item).describe();
    const std::string_view prefix = "an array ";
    names_ += fmt::format("{}: {}\n", name, about.substr(about.starts_with(prefix) ? prefix.size() : 0));
  }

  Arguments arguments_;
  std::string path_;
  job::JobOptions options_;
  std::shared_ptr<PythonSession> session_;
  std::shared_ptr<job::Inputs> files_;
  /// They hold the values that the job reads.
  session::Results results_;
  session::Remainder left_;
  std::string names_;
};

sys::ExitCode run_script_job(const Arguments& arguments, const ranks::World& world,
                             const session::RunScript& run_script) {
  if (!run_script) throw InputError("the help of run is h5crunch run --help");
  std::optional<ScriptRun> run;
  world.together([&] { run.emplace(arguments, world); });
  run->agree_on_memory(world);
  world.together([&] { run->execute(run_script); });
  if (!run->has_job()) {
    if (world.is_leader() && !arguments.has("--quiet")) sys::tell(run->summary());
    return sys::ExitCode::done;
  }
  run->agree_on_memory(world);
  const session::Turn turn;
  if (arguments.has("--explain")) {
    if (world.is_leader()) fmt::print("{}", run->explanation());
    return sys::ExitCode::done;
  }
  const output::Report report = run->finish(world);
  return world.is_leader() ? show_report(report, arguments) : sys::ExitCode::done;
}

}  // namespace

Command run_command(const session::RunScript& run_script) {
  const Options own{
      {"SCRIPT", "FILE", "The Python script"},
      {"WORD", "[...]", "Each NAME=ADDRESS or NAME=NUMBER. Words after -- are the script's own"},
      {"--save", "A,B,...", "Write these names, in place of the arrays that the script leaves unread"},
      {"--explain", "", "Print the shapes, types and passes, and compute only what the script asks for"}};
  Command command{"run",
                  "Run a Python script with NumPy and SciPy, and stream its arrays",
                  "h5crunch run spikes.py raw=mouse.nwb:/acquisition/probe/data --save times -o spikes.h5",
                  own + layout_options() + operation_options(),
                  [run_script](const Arguments& arguments, const ranks::World& world) {
                    return run_script_job(arguments, world, run_script);
                  },
                  true,
                  true};
  for (Option& option : command.options) option.is_required = false;
  return command;
}

}  // namespace crunch::app
