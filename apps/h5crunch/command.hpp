#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/sys/failure.hpp"
#include "base/sys/stopwatch.hpp"
#include "engine/ranks/world.hpp"
#include "engine/session/session.hpp"

namespace crunch::app {

inline constexpr const char* about_program = "Batched FFTs and linear algebra, from HDF5 to HDF5";
inline constexpr const char* about_addresses =
    "An address is FILE, FILE:/dataset or 'FILE:/dataset[10:20,::2]'.\n"
    "A bare FILE means its /result, or else its only numeric dataset.\n"
    "For an operation or merge, FILE may be a quoted pattern, 'run/*.h5', or @LIST for a file of names.";
inline constexpr const char* about_exit_codes =
    "0 done, 1 a difference or a failed item, 2 a wrong command or input, 3 a system failure, 75 stopped.";

struct Option {
  /// "A" for a positional argument, otherwise "--axes" or "--output,-o". The first is its name in Arguments.
  std::string names;
  /// What --help calls its value. Empty for a flag, "..." for a positional list, and "[...]" for one that may
  /// be empty.
  std::string value;
  std::string help;
  bool is_required = false;

  [[nodiscard]] bool is_positional() const { return !names.starts_with('-'); }
};

using Options = std::vector<Option>;

inline Options operator+(Options first, const Options& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

/// What the user gave one subcommand.
struct Arguments {
  std::string command{};
  /// The whole command line, quoted for a shell.
  std::string line{};
  sys::Stopwatch clock{};
  std::map<std::string, std::vector<std::string>> values{};

  [[nodiscard]] bool has(const std::string& name) const { return values.contains(name); }
  [[nodiscard]] const std::string& text(const std::string& name) const { return values.at(name).front(); }

  [[nodiscard]] std::optional<std::string> optional(const std::string& name) const {
    return has(name) ? std::optional(text(name)) : std::nullopt;
  }

  /// The option's value as `parse` reads it, if it was given.
  template <class Parse>
  [[nodiscard]] auto parsed(const std::string& name, const Parse& parse) const
      -> std::optional<decltype(parse(""))> {
    try {
      return has(name) ? std::optional(parse(text(name))) : std::nullopt;
    } catch (const InputError& error) {
      throw InputError(name + ": " + error.what());
    }
  }

  /// One of some named values. The first is the default.
  template <class T>
  [[nodiscard]] T choice(const std::string& name,
                         const std::vector<std::pair<std::string, T>>& choices) const {
    std::string names;
    for (const auto& [word, value] : choices) {
      if (!has(name) || text(name) == word) return value;
      names += (names.empty() ? "" : ", ") + word;
    }
    throw InputError(name + ": '" + text(name) + "' is not one of " + names);
  }
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  Options options;
  std::function<sys::ExitCode(const Arguments&, const ranks::World&)> run;
  /// Whether the ranks of an MPI job share its work.
  bool is_shared = false;
  /// Whether the words after "--" are left as they are, under that name in its Arguments.
  bool passes_words_on = false;
};

/// Throws InputError for a wrong command line. Returns nothing once it has answered --help, --version
/// or --manual.
[[nodiscard]] std::optional<Arguments> parse_command_line(const std::vector<Command>& commands, int argc,
                                                          char** argv);

/// The man page, in roff.
void print_manual(const std::vector<Command>& commands);

[[nodiscard]] std::vector<Command> transform_commands();
[[nodiscard]] std::vector<Command> spectra_commands();
[[nodiscard]] std::vector<Command> filter_commands();
[[nodiscard]] Command eval_command();
/// `run_script` is empty for a program that only shows its help.
[[nodiscard]] Command run_command(const session::RunScript& run_script);
[[nodiscard]] Command gemv_command();
[[nodiscard]] Command gram_command();
[[nodiscard]] Command matmul_command();
[[nodiscard]] Command cholesky_command();
[[nodiscard]] Command solve_command();
[[nodiscard]] Command qr_command();
[[nodiscard]] Command eigh_command();
[[nodiscard]] Command svd_command();
[[nodiscard]] Command lstsq_command();
[[nodiscard]] Command info_command();
[[nodiscard]] Command generate_command();
[[nodiscard]] Command merge_command();
[[nodiscard]] Command diff_command();

}  // namespace crunch::app
