#include <fmt/core.h>

#include "engine/language/function_table.hpp"
#include "engine/language/program.hpp"
#include "engine/session/asking_program.hpp"
#include "job_options.hpp"
#include "program_options.hpp"
#include "recipe.hpp"

namespace crunch::app {
namespace {

/// The first word of the `arguments` is the program's text.
language::Request opened_request(const Arguments& arguments, job::Inputs& inputs) {
  const std::vector<std::string>& words = arguments.values.at("WORD");
  language::Request request = request_for(words[0], arguments);
  for (std::size_t i = 1; i < words.size(); ++i) {
    const auto [name, address, number] = binding_of(words[i]);
    if (number) {
      request.constants.emplace_back(name, *number);
    } else {
      request.inputs.emplace_back(name, inputs.open_loosely(address));
    }
  }
  request.join_files = [&](std::size_t input, int axis) { return inputs.open_joined(input, axis); };
  return request;
}

/// Makes a program's task. It must outlive the job, which may read values that it has computed.
class Compilation {
 public:
  explicit Compilation(const Arguments& arguments) : arguments_(arguments) {}

  job::Task task(job::Inputs& inputs, job::JobOptions& options) {
    language::Request request = opened_request(arguments_, inputs);
    request.memory = options.memory;
    job::Task task;
    try {
      task = without_values(request);
    } catch (const language::ValuesNeeded&) {
      task = with_values(request, inputs, options);
    }
    // The inputs' names and types are among the program's names, and so are the constants.
    task.settings = fmt::format(
        "{}\n{}{} {}{}", request.text, names_, arguments_.optional("--precision").value_or(""),
        arguments_.optional("--save").value_or(""), arguments_.has("--column-major") ? " column-major" : "");
    return task;
  }

  [[nodiscard]] const std::string& names() const { return names_; }

 private:
  job::Task without_values(const language::Request& request) {
    language::Program program = language::compile(request);
    names_ = program.names;
    job::Task task{std::move(program.graph), "", program.warnings, request.text, program.has_names};
    if (arguments_.has("--shard")) task.recipe = recipe_of(arguments_, request, task.graph);
    return task;
  }

  /// The job's inputs are then what is left to read: some of the datasets, and the values that were kept.
  job::Task with_values(const language::Request& request, job::Inputs& inputs, job::JobOptions& options) {
    if (!arguments_.has("--explain") && !options.resume) output::require_vacant(options.output);
    const auto files = std::make_shared<job::Inputs>(std::exchange(inputs, job::Inputs(options.inputs)));
    asking_.emplace(request, files, options, spill_prefix(arguments_, options));
    names_ = asking_->names();
    options.memory = asking_->remainder().memory;
    return asking_->remainder()(inputs);
  }

  const Arguments& arguments_;
  std::optional<session::AskingProgram> asking_;
  std::string names_;
};

Arguments with_program(Arguments arguments, const ranks::World& world) {
  std::vector<std::string>& words = arguments.values["WORD"];
  if (arguments.has("--file")) {
    if (arguments.text("--file") == "-" && world.size() > 1)
      throw InputError("only one rank has stdin; give -f a file");
    words.insert(words.begin(), read_program(arguments.text("--file")));
    arguments.values.erase("--file");
  }
  if (words.empty()) throw InputError("there is no program; give its text, or -f FILE");
  require_output(arguments);
  return arguments;
}

std::string explanation(const Arguments& arguments, const ranks::World& world) {
  job::JobOptions options = job_of(with_some_output(arguments), world);
  job::Inputs inputs(options.inputs);
  Compilation compilation(arguments);
  const job::Task task = compilation.task(inputs, options);
  return compilation.names() + explain_passes(task, inputs, options);
}

sys::ExitCode run_program(const Arguments& arguments, const ranks::World& world) {
  Compilation compilation(arguments);
  return run_as_job(arguments, world, std::bind_front(&Compilation::task, &compilation));
}

}  // namespace

Command eval_command() {
  const Options options{
      {"WORD", "[...]", "The program, unless -f gives it; then each NAME=ADDRESS or NAME=NUMBER"},
      {"--file,-f", "FILE", "Read the program from this file, or with - from stdin"},
      {"--save", "A,B,...", "Write these names, in place of those that the program leaves unread"}};
  const Options inquiries{
      {"--explain", "", "Print the shapes, types and passes, and compute only what the shapes depend on"},
      {"--functions", "", "List the functions that a program may call"}};
  Command command =
      job_command({"eval",
                   "Run a NumPy program, between one read and one write",
                   "h5crunch eval 'sqrt(sum(abs(ifft2(k))**2, axis=1))' k=scan.h5:/kspace -o image.h5",
                   options + layout_options() + inquiries,
                   {}},
                  {});
  for (Option& option : command.options) option.is_required = false;
  command.run = [](const Arguments& given, const ranks::World& world) {
    Arguments arguments;
    if (!given.has("--functions")) world.together([&] { arguments = with_program(given, world); });
    if (arguments.has("WORD") && !arguments.has("--explain")) return run_program(arguments, world);
    if (world.is_leader())
      fmt::print("{}", given.has("--functions") ? language::list_functions() : explanation(arguments, world));
    return sys::ExitCode::done;
  };
  return command;
}

}  // namespace crunch::app
