#include <CLI/CLI.hpp>
#include <array>
#include <cstring>

#include "base/sys/parse.hpp"
#include "command.hpp"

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

/// What NumPy, SciPy, matplotlib and h5py call an option, and what we do. Of several, the first that a
/// command has counts.
constexpr auto other_names =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"nperseg", "--segment"},
                                                                  {"noverlap", "--overlap"},
                                                                  {"nfft", "--length"},
                                                                  {"pad-to", "--length"},
                                                                  {"n", "--length"},
                                                                  {"s", "--length"},
                                                                  {"fs", "--sample-rate"},
                                                                  {"axes", "--axis"},
                                                                  {"dim", "--axis"},
                                                                  {"fftshift", "--shift"},
                                                                  {"assume-a", "--assume"},
                                                                  {"trans", "--op"},
                                                                  {"trans-a", "--op-a"},
                                                                  {"trans-b", "--op-b"},
                                                                  {"uplo", "--triangle"},
                                                                  {"lower", "--triangle"},
                                                                  {"dtype", "--type"},
                                                                  {"dtype", "--precision"},
                                                                  {"size", "--shape"},
                                                                  {"workers", "--threads"},
                                                                  {"out", "--output"},
                                                                  {"compression", "--compress"},
                                                                  {"compression-opts", "--compress"}});

/// The option that an unknown one stands for, or nothing. Letter case and underscores don't count.
std::string our_name(const std::string& unknown, const CLI::App& parser) {
  if (!unknown.starts_with('-')) return "";
  std::string name;
  for (const unsigned char letter : unknown) {
    if (letter != '-' || !name.empty()) name += letter == '_' ? '-' : static_cast<char>(std::tolower(letter));
  }
  const auto exists = [&](std::string_view option) {
    return parser.get_option_no_throw(std::string(option)) != nullptr;
  };
  if (exists("--" + name) && "--" + name != unknown) return "--" + name;
  for (const auto& [theirs, ours] : other_names) {
    if (theirs == name && exists(ours)) return std::string(ours);
  }
  return "";
}

/// The parser takes a word such as "[1, 2]" for a list, and splits it. A null character at its end, which no
/// command line can hold, prevents that. The parser wants the words backwards.
std::vector<std::string> guarded_words(int argc, char** argv) {
  std::vector<std::string> words;
  for (int i = argc - 1; i > 0; --i) {
    if (words.emplace_back(argv[i]).ends_with(']')) words.back() += '\0';
  }
  return words;
}

std::vector<std::string> unguarded(std::vector<std::string> words) {
  for (std::string& word : words) std::erase(word, '\0');
  return words;
}

/// The parser's own message lists them backwards.
std::string about_unknown(const std::vector<std::string>& words, const CLI::App& parser) {
  std::string text = words.size() == 1 ? "unknown argument:" : "unknown arguments:";
  std::string advice;
  for (const std::string& word : words) {
    text += " " + quote(word);
    const std::string option = word.substr(0, word.find('='));
    if (const std::string ours = our_name(option, parser); !ours.empty()) {
      advice.append(advice.empty() ? "; use " : ", ").append(ours).append(" for ").append(option);
    }
  }
  return text + advice;
}

void declare(CLI::App& parser, const Option& option) {
  if (option.value.empty() && !option.is_positional()) {
    parser.add_flag(option.names)->description(option.help)->disable_flag_override();
    return;
  }
  CLI::Option* declared = parser.add_option(option.names)->description(option.help)->type_name(option.value);
  declared->required(option.is_required || (option.is_positional() && option.value != "[...]"));
  if (option.value == "..." || option.value == "[...]")
    declared->type_name("")->expected(-1)->allow_extra_args()->take_all();
}

void collect(const CLI::App& parser, const Options& options, Arguments& arguments) {
  for (const Option& option : options) {
    const std::string name(split(option.names, ',')[0]);
    const auto& values = parser.get_option(name)->results();
    if (values.empty()) continue;
    // An unset shell variable must not pass for an option that was left out.
    if (values[0].empty()) throw InputError(name + " is empty");
    arguments.values[name] = unguarded(values);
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

  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  if (chosen != commands.end() && chosen->passes_words_on && dashes != argv + argc) {
    arguments.values["--"].assign(dashes + 1, argv + argc);
    argc = static_cast<int>(dashes - argv);
  }

  CLI::App parser(about_program, "h5crunch");
  // The launcher answers it in full.
  parser.set_version_flag("--version", "h5crunch " CRUNCH_VERSION,
                          "Print the version, the back ends and the card");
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
    parser.parse(guarded_words(argc, argv));
  } catch (const CLI::Success& request) {
    parser.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const bool has_command = chosen != commands.end();
    const CLI::App& own = has_command ? *parser.get_subcommand(chosen->name) : parser;
    std::vector<std::string> unknown = unguarded(parser.remaining(true));
    std::erase(unknown, "--");
    throw InputError((unknown.empty() ? error.what() : about_unknown(unknown, own)) + "; see h5crunch " +
                     (has_command ? chosen->name + " " : "") + "--help");
  }
  if (chosen == commands.end()) throw InputError("the command comes first; see h5crunch --help");
  collect(*parser.get_subcommand(chosen->name), chosen->options, arguments);
  return arguments;
}

}  // namespace crunch::app
