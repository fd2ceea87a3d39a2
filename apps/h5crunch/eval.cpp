#include <fmt/core.h>

#include "engine/language/function_table.hpp"
#include "engine/language/program.hpp"
#include "job_options.hpp"
#include "program_options.hpp"
#include "recipe.hpp"

namespace crunch::app {
namespace {

/// The first of `words` is the program's text.
job::Task program_task(const Arguments& arguments, job::Inputs& inputs, std::string* names = nullptr) {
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
  language::Program program = language::compile(request);
  if (names != nullptr) *names = program.names;
  // The inputs' names and types are among the program's names, and so are the constants.
  const std::string settings = fmt::format(
      "{}\n{}{} {}{}", request.text, program.names, arguments.optional("--precision").value_or(""),
      arguments.optional("--save").value_or(""), arguments.has("--column-major") ? " column-major" : "");
  job::Task task{std::move(program.graph), settings, program.warnings, request.text, program.has_names};
  if (arguments.has("--shard")) task.recipe = recipe_of(arguments, request, task.graph);
  return task;
}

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
  const job::JobOptions options = job_of(with_some_output(arguments), world);
  job::Inputs inputs(options.inputs);
  std::string names;
  const job::Task task = program_task(arguments, inputs, &names);
  return names + explain_passes(task, inputs, options);
}

}  // namespace

Command eval_command() {
  const Options options{
      {"WORD", "[...]", "The program, unless -f gives it; then each NAME=ADDRESS or NAME=NUMBER"},
      {"--file,-f", "FILE", "Read the program from this file, or with - from stdin"},
      {"--save", "A,B,...", "Write these names, in place of those that the program leaves unread"}};
  const Options inquiries{{"--explain", "", "Print the shapes, types and passes, and read no data"},
                          {"--functions", "", "List the functions that a program may call"}};
  Command command = job_command(
      {"eval",
       "Run a NumPy program, between one read and one write",
       "h5crunch eval 'sqrt(sum(abs(ifft2(k))**2, axis=1))' k=scan.h5:/kspace -o image.h5",
       options + layout_options() + inquiries,
       {}},
      [](const Arguments& arguments, job::Inputs& inputs) { return program_task(arguments, inputs); });
  for (Option& option : command.options) option.is_required = false;
  command.run = [run_job = command.run](const Arguments& given, const ranks::World& world) {
    Arguments arguments;
    if (!given.has("--functions")) world.together([&] { arguments = with_program(given, world); });
    if (arguments.has("WORD") && !arguments.has("--explain")) return run_job(arguments, world);
    if (world.is_leader())
      fmt::print("{}", given.has("--functions") ? language::list_functions() : explanation(arguments, world));
    return sys::ExitCode::done;
  };
  return command;
}

}  // namespace crunch::app
