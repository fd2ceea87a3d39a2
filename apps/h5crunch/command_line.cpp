#include <CLI/CLI.hpp>
#include <cstring>

#include "command.hpp"
#include "crunch/core/parse.hpp"

namespace crunch::app {
namespace {

std::string footer(const std::string& example) {
  return "Example:\n  " + example + "\n\n" + about_addresses + "\n\nExit codes: " + about_exit_codes + "\n";
}

std::string quote(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("+,-./:=_", letter) != nullptr;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

void declare(CLI::App& parser, const Option& option) {
  if (option.value.empty() && !option.is_positional()) {
    parser.add_flag(option.names)->description(option.help)->disable_flag_override();
    return;
  }
  CLI::Option* declared = parser.add_option(option.names)->description(option.help)->type_name(option.value);
  declared->required(option.is_required || option.is_positional());
  if (option.value == "...") declared->type_name("")->expected(-1)->allow_extra_args()->take_all();
}

void collect(const CLI::App& parser, const Options& options, Arguments& arguments) {
  for (const Option& option : options) {
    const std::string name(split(option.names, ',')[0]);
    const auto& values = parser.get_option(name)->results();
    if (values.empty()) continue;
    // An unset shell variable must not pass for an option that was left out.
    if (values[0].empty()) throw InputError(name + " is empty");
    arguments.values[name] = values;
  }
}

}  // namespace

std::optional<Arguments> parse_command_line(const std::vector<Command>& commands, int argc, char** argv) {
  Arguments arguments{.command = argc > 1 ? argv[1] : "", .line = "h5crunch"};
  for (int i = 1; i < argc; ++i) arguments.line += " " + quote(argv[i]);
  const auto chosen = std::ranges::find(commands, arguments.command, &Command::name);
  if (chosen == commands.end() && !arguments.command.starts_with('-')) {
    throw InputError((argc > 1 ? "there is no command '" + arguments.command + "'" : "no command was given") +
                     "; h5crunch --help lists them");
  }

  CLI::App parser(about_program, "h5crunch");
  parser.set_version_flag("--version", "h5crunch " CRUNCH_VERSION);
  parser.add_flag_callback(
      "--manual",
      [&] {
        print_manual(commands);
        throw CLI::Success();
      },
      "Print the man page, in roff");
  parser.footer(footer("h5crunch fft scan.h5:/kspace --axes -2,-1 -o image.h5"));
  parser.require_subcommand(1);
  for (const Command& command : commands) {
    CLI::App* subcommand = parser.add_subcommand(command.name, command.summary);
    subcommand->footer(footer(command.example));
    if (command.name != arguments.command) continue;
    for (const Option& option : command.options) declare(*subcommand, option);
  }
  try {
    parser.parse(argc, argv);
  } catch (const CLI::Success& request) {
    parser.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what() +
                     ("; see h5crunch " + (chosen != commands.end() ? chosen->name + " " : "") + "--help"));
  }
  if (chosen == commands.end()) throw InputError("the command comes first; see h5crunch --help");
  collect(*parser.get_subcommand(chosen->name), chosen->options, arguments);
  return arguments;
}

}  // namespace crunch::app
