#include <fmt/core.h>

#include "job_options.hpp"

namespace crunch::app {
namespace {

/// To roff, a bare hyphen is not the minus sign that a shell needs.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    result += letter == '-'    ? "\\-"
              : letter == '\'' ? "\\(aq"
              : letter == '^'  ? "\\(ha"
                               : std::string(1, letter);
  }
  return result;
}

void print_options(const Options& options) {
  for (const Option& option : options) {
    const std::string value =
        option.is_positional() || option.value.empty() ? "" : " \\fI" + option.value + "\\fR";
    fmt::print(".TP\n\\fB{}\\fR{}\n{}\n", escaped(option.names), escaped(value), escaped(option.help));
  }
}

void print_command(const Command& command) {
  std::string usage = command.name;
  for (const Option& option : command.options) {
    if (option.is_positional()) usage += " " + option.names + option.value;
  }
  fmt::print(".SS {}\n{}.\n.PP\n.EX\n{}\n.EE\n", usage, escaped(command.summary), escaped(command.example));
  Options own = command.options;
  if (command.is_shared) own.resize(own.size() - operation_options().size());
  print_options(own);
}

}  // namespace

void print_manual(const std::vector<Command>& commands) {
  fmt::print(".\\\" Written by h5crunch --manual.\n.TH H5CRUNCH 1 \"\" \"h5crunch {}\"\n", CRUNCH_VERSION);
  fmt::print(".SH NAME\nh5crunch \\- {}\n", about_program);
  fmt::print(".SH SYNOPSIS\n.B h5crunch\n.I COMMAND INPUT...\n.B \\-o\n.I OUTPUT\n.RI [ options ]\n");
  fmt::print(".SH DESCRIPTION\n{}\n", escaped(about_addresses));
  for (const bool is_operation : {true, false}) {
    fmt::print(".SH {}\n", is_operation ? "OPERATIONS" : "TOOLS");
    for (const Command& command : commands) {
      if (command.is_shared == is_operation) print_command(command);
    }
    if (is_operation) {
      fmt::print(".SH OPTIONS OF EVERY OPERATION\n");
      print_options(operation_options());
    }
  }
  fmt::print(".SH EXIT STATUS\n{}\n", about_exit_codes);
  fmt::print(
      ".SH SEE ALSO\n.BR \"h5crunch\\-plot \\-\\-help\" ,\nand the pages in\n.IR share/doc/h5crunch .\n");
}

}  // namespace crunch::app
