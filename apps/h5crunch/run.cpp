#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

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
    require_output(arguments_);
    path_ = arguments_.text("SCRIPT");
    if (path_ == "-") throw InputError("the script must be a file");
    // The text, and not the path, says whether a finished result is this command's.
    arguments_.values["SCRIPT"] = {read_program(path_)};
    options = job_of(with_some_output(arguments_), world);
    if (!arguments_.has("--explain") && !options.resume) output::require_vacant(options.output);
  }

  /// Leaves what the script's results still need.
  void execute(const session::RunScript& run_script) {
    const std::string prefix = arguments_.has("--output")
                                   ? output::partial_path(options.output.address.file) + "-"
                                   : (std::filesystem::temp_directory_path() / "h5crunch-").string();
    session_ = std::make_shared<PythonSession>(arguments_, options, prefix);
    const session::Ending ending = run_script(script());
    if (ending.exit_code != 0) {
      const auto code = static_cast<sys::ExitCode>(ending.exit_code);
      throw sys::Failure(code, code == sys::ExitCode::stopped ? "stopped by a signal; --resume goes on"
                                                              : path_ + " failed, so nothing was written");
    }
    if (ending.results.empty())
      throw InputError(path_ + " leaves no array to write; name its results with --save");
    const session::Turn turn;
    for (const auto& [name, array] : ending.results)
      list(name, {.sort = session::Item::Sort::array, .array = array});
    left = session_->remainder(ending.results, options);
    left.task.program = arguments_.text("SCRIPT");
    // The output must replace none of the inputs, whether or not the results come from it.
    std::erase(left.files, files_);
    left.files.insert(left.files.begin(), files_);
    results_ = ending.results;
  }

  [[nodiscard]] std::string explanation() const {
    job::Inputs inputs(options.inputs);
    return names_ + explain_passes(left(inputs), inputs, options);
  }

  job::JobOptions options;

 private:
  [[nodiscard]] session::Script script() {
    const session::Turn turn;
    files_ = std::make_shared<job::Inputs>(options.inputs);
    session::Script script{session_, path_, {}, saved_names(arguments_)};
    for (const std::string& word : arguments_.values["WORD"]) {
      const auto [name, address, number] = binding_of(word);
      if (std::ranges::count(script.given, name, [](const auto& given) { return given.first; }) > 0)
        throw InputError(name + " is given twice");
      if (!number) files_->open_loosely(address);
      script.given.emplace_back(name, number ? session_->item_for(*number)
                                             : session::Item{.sort = session::Item::Sort::array,
                                                             .array = session_->last_input_of(files_)});
      list(name, script.given.back().second);
    }
    return script;
  }

  void list(const std::string& name, const session::Item& item) {
    const std::string about = session_->object_for(item).describe();
    const std::string_view prefix = "an array ";
    names_ += fmt::format("{}: {}\n", name, about.substr(about.starts_with(prefix) ? prefix.size() : 0));
  }

  Arguments arguments_;
  std::string path_;
  std::shared_ptr<PythonSession> session_;
  std::shared_ptr<job::Inputs> files_;
  session::Results results_;
  std::string names_;

 public:
  session::Remainder left;
};

sys::ExitCode run_script_job(const Arguments& arguments, const ranks::World& world,
                             const session::RunScript& run_script) {
  if (!run_script) throw InputError("the help of run is h5crunch run --help");
  // Python imports the script's modules meanwhile.
  if (!arguments.has("--explain")) stream::Device::start_early();
  std::optional<ScriptRun> run;
  world.together([&] { run.emplace(arguments, world); });
  // What is kept and the passes follow from the memory, and all ranks must have the same.
  Index& memory = run->options.memory;
  memory = std::ranges::min(world.gather(memory));
  world.together([&] { run->execute(run_script); });
  memory = std::ranges::min(world.gather(run->left.memory));
  const session::Turn turn;
  if (arguments.has("--explain")) {
    if (world.is_leader()) fmt::print("{}", run->explanation());
    return sys::ExitCode::done;
  }
  const output::Report report = job::run_job(run->options, std::cref(run->left), world);
  return world.is_leader() ? show_report(report, arguments) : sys::ExitCode::done;
}

}  // namespace

Command run_command(const session::RunScript& run_script) {
  const Options own{
      {"SCRIPT", "FILE", "The Python script"},
      {"WORD", "[...]", "Each NAME=ADDRESS or NAME=NUMBER"},
      {"--save", "A,B,...", "Write these names, in place of the arrays that the script leaves unread"},
      {"--explain", "", "Print the shapes, types and passes, and compute only what the script asks for"}};
  Command command{"run",
                  "Run a Python script with NumPy and SciPy, and stream its arrays",
                  "h5crunch run spikes.py raw=mouse.nwb:/acquisition/probe/data --save times -o spikes.h5",
                  own + layout_options() + operation_options(),
                  [run_script](const Arguments& arguments, const ranks::World& world) {
                    return run_script_job(arguments, world, run_script);
                  },
                  true};
  for (Option& option : command.options) option.is_required = false;
  return command;
}

}  // namespace crunch::app
