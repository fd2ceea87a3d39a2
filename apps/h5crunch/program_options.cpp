#include "program_options.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "base/sys/parse.hpp"
#include "engine/job/explain.hpp"
#include "engine/job/fit.hpp"
#include "engine/language/program.hpp"
#include "engine/language/tokens.hpp"

namespace crunch::app {
namespace {

/// An existing file wins over a number of the same spelling.
std::optional<language::Object> as_number(const std::string& text) try {
  if (sys::status_of(text)) return std::nullopt;
  language::Object value = language::constant_from(text);
  return value.is_number() ? std::optional(value) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

Options layout_options() {
  return {{"--column-major", "",
           "Inputs and results are stored with their axes reversed, as by MATLAB, Julia and Fortran"},
          {"--row-major", "", "Take MATLAB's variables as they are stored, and as h5py shows them"}};
}

language::Layout layout_of(const Arguments& arguments) {
  if (arguments.has("--column-major") && arguments.has("--row-major"))
    throw InputError("--column-major and --row-major exclude each other");
  if (arguments.has("--column-major")) return language::Layout::column_major;
  return arguments.has("--row-major") ? language::Layout::row_major : language::Layout::unsaid;
}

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

Binding binding_of(const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  if (!language::is_name(name) || name.size() + 1 >= word.size()) {
    throw InputError(fmt::format("'{}' is not NAME=ADDRESS or NAME=NUMBER", word));
  }
  const std::string text = word.substr(name.size() + 1);
  return {name, text, as_number(text)};
}

std::vector<std::string> saved_names(const Arguments& arguments) {
  if (!arguments.has("--save")) return {};
  const auto names = split(arguments.text("--save"), ',');
  return {names.begin(), names.end()};
}

void require_output(const Arguments& arguments) {
  if (!arguments.has("--output") && !arguments.has("--explain"))
    throw InputError(fmt::format("--output is required; see h5crunch {} --help", arguments.command));
}

Arguments with_some_output(Arguments arguments) {
  arguments.values.try_emplace("--output", std::vector<std::string>{"out.h5"});
  return arguments;
}

std::string spill_prefix(const Arguments& arguments, const job::JobOptions& options) {
  return arguments.has("--output") ? output::partial_path(options.output.address.file) + "-"
                                   : (std::filesystem::temp_directory_path() / "h5crunch-").string();
}

std::string explain_passes(const job::Task& task, const job::Inputs& inputs, const job::JobOptions& options) {
  const job::Schedule schedule = job::schedule_of(task, inputs, options, {});
  job::require_fit(schedule, inputs, options);
  return job::explain(schedule, inputs);
}

}  // namespace crunch::app
