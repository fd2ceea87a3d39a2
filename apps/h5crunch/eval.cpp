#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "base/sys/parse.hpp"
#include "engine/job/explain.hpp"
#include "engine/job/fit.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/program.hpp"
#include "engine/language/tokens.hpp"
#include "job_options.hpp"

namespace crunch::app {
namespace {

std::string read_program(const std::string& path) {
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::istream& stream = path == "-" ? std::cin : file;
  std::string text;
  for (std::string block(1 << 16, '\0'); stream && text.size() <= language::most_program_bytes;) {
    stream.read(block.data(), std::ssize(block));
    text.append(block, 0, stream.gcount());
  }
  if (stream.bad() || (path != "-" && !file.is_open())) throw InputError("cannot read the program " + path);
  return text;
}

/// An existing file wins over a number of the same spelling.
std::optional<language::Object> as_number(const std::string& text) try {
  if (sys::status_of(text)) return std::nullopt;
  language::Object value = language::constant_from(text);
  return value.is_number() ? std::optional(value) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

void bind_word(const std::string& word, job::Inputs& inputs, language::Request& request) {
  const std::string name = word.substr(0, word.find('='));
  if (!language::is_name(name) || name.size() + 1 >= word.size()) {
    throw InputError(fmt::format("'{}' is not NAME=ADDRESS or NAME=NUMBER", word));
  }
  const std::string text = word.substr(name.size() + 1);
  if (const auto number = as_number(text)) {
    request.constants.emplace_back(name, *number);
  } else {
    request.inputs.emplace_back(name, inputs.open_loosely(text));
  }
}

language::Layout layout_of(const Arguments& arguments) {
  if (arguments.has("--column-major") && arguments.has("--row-major"))
    throw InputError("--column-major and --row-major exclude each other");
  if (arguments.has("--column-major")) return language::Layout::column_major;
  return arguments.has("--row-major") ? language::Layout::row_major : language::Layout::unsaid;
}

/// The first of `words` is the program's text.
job::Task program_task(const Arguments& arguments, job::Inputs& inputs, std::string* names = nullptr) {
  const std::vector<std::string>& words = arguments.values.at("WORD");
  language::Request request{.text = words[0], .is_double = arguments.optional("--precision") != "single"};
  request.layout = layout_of(arguments);
  request.is_by_position = arguments.has("--by-position") || arguments.has("--raw");
  for (std::size_t i = 1; i < words.size(); ++i) bind_word(words[i], inputs, request);
  request.join_files = [&](std::size_t input, int axis) { return inputs.open_joined(input, axis); };
  if (arguments.has("--save")) {
    for (const std::string_view name : split(arguments.text("--save"), ',')) request.saved.emplace_back(name);
  }
  language::Program program = language::compile(request);
  if (names != nullptr) *names = program.names;
  // The inputs' names and types are among the program's names, and so are the constants.
  const std::string settings = fmt::format("{}\n{}{} {}{}", request.text, program.names, request.is_double,
                                           arguments.optional("--save").value_or(""),
                                           arguments.has("--column-major") ? " column-major" : "");
  return {std::move(program.graph), settings, program.warnings, request.text, program.has_names};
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
  if (!arguments.has("--output") && !arguments.has("--explain"))
    throw InputError("--output is required; see h5crunch eval --help");
  return arguments;
}

std::string explanation(Arguments arguments, const ranks::World& world) {
  arguments.values.try_emplace("--output", std::vector<std::string>{"out.h5"});
  const job::JobOptions options = job_of(arguments, world);
  job::Inputs inputs(options.inputs);
  std::string names;
  const job::Task task = program_task(arguments, inputs, &names);
  const job::Schedule schedule = job::schedule_of(task, inputs, options, {});
  job::require_fit(schedule, inputs, options);
  return names + job::explain(schedule, inputs);
}

}  // namespace

Command eval_command() {
  const Options options{
      {"WORD", "[...]", "The program, unless -f gives it; then each NAME=ADDRESS or NAME=NUMBER"},
      {"--file,-f", "FILE", "Read the program from this file, or with - from stdin"},
      {"--save", "A,B,...", "Write these names, in place of those that the program leaves unread"},
      {"--column-major", "",
       "Inputs and results are stored with their axes reversed, as by MATLAB, Julia and Fortran"},
      {"--row-major", "", "Take MATLAB's variables as they are stored, and as h5py shows them"},
      {"--explain", "", "Print the shapes, types and passes, and read no data"},
      {"--functions", "", "List the functions that a program may call"}};
  Command command = job_command(
      {"eval",
       "Run a NumPy program, between one read and one write",
       "h5crunch eval 'sqrt(sum(abs(ifft2(k))**2, axis=1))' k=scan.h5:/kspace -o image.h5",
       options,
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
