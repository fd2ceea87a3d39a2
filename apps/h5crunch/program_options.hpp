#pragma once

#include "command.hpp"
#include "engine/job/job.hpp"
#include "engine/language/object.hpp"

// What `eval` and `run` have in common.
namespace crunch::app {

[[nodiscard]] Options layout_options();
[[nodiscard]] language::Layout layout_of(const Arguments& arguments);

/// The text of a file, or with "-" of stdin.
[[nodiscard]] std::string read_program(const std::string& path);

/// A word NAME=ADDRESS or NAME=NUMBER.
struct Binding {
  std::string name;
  std::string address;
  std::optional<language::Object> number;
};

[[nodiscard]] Binding binding_of(const std::string& word);

/// The names of --save.
[[nodiscard]] std::vector<std::string> saved_names(const Arguments& arguments);

/// Throws InputError if there is neither --output nor --explain.
void require_output(const Arguments& arguments);

/// For what writes nothing, but plans as a job does.
[[nodiscard]] Arguments with_some_output(Arguments arguments);

/// How the names of files begin that take the values which the memory can't hold.
[[nodiscard]] std::string spill_prefix(const Arguments& arguments, const job::JobOptions& options);

/// The part of --explain that follows the names. Throws InputError if the job doesn't fit the memory.
[[nodiscard]] std::string explain_passes(const job::Task& task, const job::Inputs& inputs,
                                         const job::JobOptions& options);

}  // namespace crunch::app
