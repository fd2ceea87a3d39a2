#include "crunch/language/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "crunch/language/arrays.hpp"
#include "crunch/language/evaluator.hpp"
#include "crunch/language/functions.hpp"

namespace crunch::language {
namespace {

class Compiler {
 public:
  explicit Compiler(const Request& request)
      : request_(request), builder_(request.is_double), evaluator_(builder_) {
    builder_.join_files = request.join_files;
  }

  Program run() {
    const std::vector<Statement> statements = parse_program(request_.text);
    if (statements.empty()) throw InputError("the program is empty");
    // The inputs come first among the graph's values.
    std::vector<Array> inputs;
    for (graph::Value value : std::views::values(request_.inputs)) {
      value.offsets = nullptr;
      value.is_variable_length = false;
      inputs.push_back(builder_.input(value));
    }
    for (std::size_t i = 0; i < inputs.size(); ++i)
      define(request_.inputs[i].first, dense(inputs[i], request_.inputs[i].second));
    for (const auto& [name, constant] : request_.constants) define(name, constant);

    Object last;
    for (const Statement& statement : statements) last = execute(statement);
    Program program{.graph = {}, .has_names = !statements.back().targets.empty() || !request_.saved.empty()};
    std::vector<std::pair<std::string, Array>> outputs;
    if (!program.has_names)
      outputs.emplace_back("", writable("the result", last, statements.back().value.place));
    for (const std::string& name : program.has_names ? names_to_write() : std::vector<std::string>{}) {
      outputs.emplace_back("/" + name, writable(name, evaluator_.variables.at(name), places_[name]));
    }
    program.graph = builder_.finish(outputs);
    program.names = names_;
    program.warnings = builder_.messages.warnings();
    return program;
  }

 private:
  static Object dense(const Array& input, const graph::Value& value) {
    if (!value.unevenness.empty()) {
      Object files = input;
      files.sort = Object::Sort::uneven_files;
      files.text = value.unevenness;
      return files;
    }
    if (!value.offsets) return input;
    const Index items = std::ssize(*value.offsets) - 1;
    const Index length = most_rows(*value.offsets, 1);
    if (!value.is_variable_length || items * length != input.size()) {
      throw InputError(value.name +
                       " has items of different lengths, which only fft, ifft, rfft, gemv and gram take");
    }
    return reshaped(input, {items, length});
  }

  void list(const std::string& name, const Object& value) {
    const std::string about = value.describe();
    const std::string_view prefix = "an array ";
    names_ += fmt::format("{}: {}{}\n", name, about.substr(about.starts_with(prefix) ? prefix.size() : 0),
                          builder_.widenings > 0 ? "  (single widens to double)" : "");
  }

  void define(const std::string& name, const Object& value) {
    if (!evaluator_.variables.emplace(name, value).second) throw InputError(name + " is given twice");
    list(name, value);
  }

  Object execute(const Statement& statement) {
    builder_.line = line_at(request_.text, statement.value.place);
    builder_.widenings = 0;
    Object value = evaluator_.value_of(statement.value);
    for (const Expression& target : statement.targets) assign(target, value);
    if (statement.targets.empty()) list("result", value);
    return value;
  }

  void assign(const Expression& target, const Object& value) {
    if (target.form == Expression::Form::name) {
      evaluator_.variables[target.text] = value;
      evaluator_.unread.insert(target.text);
      places_[target.text] = target.place;
      return list(target.text, value);
    }
    const bool has_rows = value.is_array() && value.array.rank() > 0;
    const Index count = has_rows                            ? value.array.extent(0)
                        : value.sort == Object::Sort::tuple ? std::ssize(value.items)
                                                            : -1;
    if (count != std::ssize(target.parts)) {
      throw PlacedError(target.place, fmt::format("{} can't be unpacked into {} names", value.describe(),
                                                  target.parts.size()));
    }
    for (Index i = 0; i < count; ++i)
      assign(target.parts[i], has_rows ? subscripted(value.array, i) : value.items[i]);
  }

  [[nodiscard]] std::vector<std::string> names_to_write() {
    std::vector<std::string> names = request_.saved;
    for (const std::string& name : names) {
      if (std::ranges::count(names, name) > 1) throw InputError(name + " is to be saved twice");
      if (evaluator_.variables.contains(name)) continue;
      const auto known = std::views::keys(evaluator_.variables);
      throw InputError(fmt::format("the program has no {} to save{}", name,
                                   suggestion(name, {known.begin(), known.end()})));
    }
    if (!names.empty()) return names;
    evaluator_.unread.erase("_");
    names.assign(evaluator_.unread.begin(), evaluator_.unread.end());
    std::ranges::sort(names, {}, [&](const std::string& name) { return places_[name]; });
    if (names.empty()) throw InputError("the program leaves nothing to write");
    return names;
  }

  [[nodiscard]] Array writable(const std::string& name, const Object& value, std::size_t place) {
    const bool has_arrays = std::ranges::any_of(value.items, &Object::is_array);
    if (has_arrays || (!value.is_array() && !value.is_number() && value.sort != Object::Sort::tuple)) {
      throw PlacedError(place, fmt::format("{} is {}, which can't be written{}", name,
                                           has_arrays ? "a tuple" : value.describe(),
                                           has_arrays ? "; unpack it into names" : ""));
    }
    return builder_.array_of(value);
  }

  const Request& request_;
  Builder builder_;
  Evaluator evaluator_;
  /// Where each name was last assigned.
  std::map<std::string, std::size_t> places_;
  std::string names_;
};

}  // namespace

Program compile(const Request& request) try {
  return Compiler(request).run();
} catch (const PlacedError& error) {
  throw InputError(error.in(request.text));
}

Object constant_from(const std::string& text) try {
  const std::vector<Statement> statements = parse_program(text);
  if (statements.size() != 1 || !statements[0].targets.empty()) throw InputError("it is no expression");
  Builder builder(true);
  Object value = Evaluator(builder).value_of(statements[0].value);
  if (value.is_array()) throw InputError("it is an array");
  return value;
} catch (const InputError& error) {
  throw InputError(fmt::format("'{}' is no constant: {}", text, error.what()));
}

}  // namespace crunch::language
