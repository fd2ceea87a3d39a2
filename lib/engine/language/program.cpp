#include "engine/language/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/assignment.hpp"
#include "engine/language/bins.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/evaluator.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/units.hpp"

namespace crunch::language {
namespace {

bool is_docstring(const Statement& statement) {
  return statement.targets.empty() && statement.value.form == Expression::Form::string;
}

/// No call may take what an output's call yields, and each output needs a value of its own. A copy sees to
/// both.
graph::Graph with_separate_outputs(const graph::Graph& needed) {
  graph::Graph graph;
  for (const graph::ValueId input : needed.inputs()) graph.add_input(needed.value(input));
  for (const graph::Call& call : needed.calls()) graph.copy_call(needed, call, call.operands);
  std::map<graph::ValueId, int> counts;
  for (const graph::Output& output : needed.outputs()) ++counts[output.value];
  for (graph::Output output : needed.outputs()) {
    const auto origin = needed.origin(output.value);
    const bool is_repeated = counts[output.value] > 1;
    const bool has_siblings = origin && needed.calls()[*origin].results.size() > 1;
    if (!origin || is_repeated || has_siblings || needed.is_operand(output.value)) {
      const graph::Value& value = needed.value(output.value);
      const bool is_empty = element_count(value.shape) == 0;
      output.value =
          is_empty ? graph.add_call(ops::make_constant(value.shape, value.type, {c128{}}), {}, "constant")[0]
                   : graph.add_call(ops::make_view(value, ops::View::of_all(value.shape)), {output.value},
                                    "copy")[0];
    }
    graph.add_output(output);
  }
  return graph;
}

void note_names(const Expression& expression, std::size_t statement,
                std::map<std::string, std::size_t>& last) {
  if (expression.form == Expression::Form::name) last[expression.text] = statement;
  for (const Expression& part : expression.parts) note_names(part, statement, last);
}

void add_values_of(const Object& object, std::vector<graph::ValueId>& values) {
  if (object.is_array()) values.push_back(object.array.base);
  for (const Object& item : object.items) add_values_of(item, values);
}

class Compiler {
 public:
  Compiler(const Request& request, Builder& builder)
      : request_(request), builder_(builder), evaluator_(builder) {
    builder_.values_in_use = [this] { return values_in_use(); };
    builder_.widens_integers_to_double = request.widens_integers_to_double;
    builder_.layout = request.layout;
    builder_.is_by_position = request.is_by_position;
  }

  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  ~Compiler() { builder_.values_in_use = nullptr; }

  Results run(const std::function<Array(std::size_t)>& input) {
    std::vector<Statement> statements = parse_program(request_.text);
    std::erase_if(statements, is_docstring);
    const auto last =
        std::ranges::find_if(statements.rbegin(), statements.rend(),
                             [](const Statement& statement) { return statement.imports.empty(); });
    if (last == statements.rend()) throw InputError("the program is empty");
    define_given(input);
    for (std::size_t i = 0; i < statements.size(); ++i) note_names(statements[i].value, i, last_reads_);
    Object result;
    for (const Statement& statement : statements) {
      for (const Import& import : statement.imports) add_import(import);
      if (statement.imports.empty()) result = execute(statement);
      ++statements_done_;
    }
    Results results{.has_names = !last->targets.empty() || !request_.saved.empty(), .names = names_};
    if (!results.has_names)
      results.arrays.emplace_back("", writable("the result", result, last->value.place));
    for (const std::string& name : results.has_names ? names_to_write() : std::vector<std::string>{}) {
      const Object value = at_place(places_[name], [&] { return evaluator_.variables.read(name); });
      results.arrays.emplace_back("/" + name, writable(name, value, places_[name]));
    }
    return results;
  }

 private:
  /// Those of the names that this statement or a later one reads, and of those that may be results.
  [[nodiscard]] std::vector<graph::ValueId> values_in_use() const {
    std::vector<graph::ValueId> values;
    for (const std::string& name : evaluator_.variables.names()) {
      const auto last = last_reads_.find(name);
      if (last == last_reads_.end() || last->second >= statements_done_ ||
          std::ranges::count(request_.saved, name) > 0)
        add_values_of(evaluator_.variables.peek(name), values);
    }
    return values;
  }

  void define_given(const std::function<Array(std::size_t)>& input) {
    // The inputs come first among the graph's values.
    std::vector<Array> inputs;
    for (std::size_t i = 0; i < request_.inputs.size(); ++i) inputs.push_back(input(i));
    for (std::size_t i = 0; i < inputs.size(); ++i)
      define(request_.inputs[i].first, as_dense(inputs[i], request_.inputs[i].second));
    for (const auto& [name, constant] : request_.constants) define(name, constant);
  }

  void list(const std::string& name, const Object& value) {
    const std::string about = value.describe();
    const std::string_view prefix = "an array ";
    names_ += fmt::format("{}: {}{}\n", name, about.substr(about.starts_with(prefix) ? prefix.size() : 0),
                          builder_.widenings > 0 ? "  (single widens to double)" : "");
  }

  void define(const std::string& name, const Object& value) {
    evaluator_.variables.give(name, value);
    list(name, value);
  }

  void add_import(const Import& import) {
    at_place(import.place, [&] { evaluator_.variables.forget(evaluator_.imports.add(import)); });
  }

  Object execute(const Statement& statement) {
    // Only the text since the last statement is searched for line breaks.
    const std::size_t place = statement.value.place;
    builder_.line = std::max(builder_.line, 1) - 1 +
                    line_at(std::string_view(request_.text).substr(place_of_line_), place - place_of_line_);
    place_of_line_ = place;
    builder_.widenings = 0;
    if (statement.targets.empty() && is_add_at(statement.value)) return add_at(statement.value.parts.back());
    Object value = evaluator_.value_of(statement.value);
    if (statement.is_augmented) {
      const Expression& target = statement.targets[0];
      const Object before = evaluator_.value_of(target);
      const std::string& symbol = statement.value.parts[1].text;
      if (before.is_array() && before.array.rank() > 0)
        value = at_place(target.place, [&] { return stored_in_place(before.array, symbol, value.array); });
      if (target.form == Expression::Form::name && evaluator_.variables.has(target.text))
        evaluator_.variables.note_change_in_place(target.text, builder_.line);
    }
    evaluator_.variables.place_in_memory(value);
    for (const Expression& target : statement.targets) assign(target, value);
    if (statement.targets.empty()) list("result", value);
    return value;
  }

  [[nodiscard]] bool is_add_at(const Expression& expression) const {
    using enum Expression::Form;
    const std::vector<Expression>& parts = expression.parts;
    if (expression.form != chain || parts[0].form != name || parts.back().form != call ||
        evaluator_.variables.has(parts[0].text))
      return false;
    std::string path = evaluator_.imports.path_of(parts[0].text);
    for (std::size_t i = 1; i + 1 < parts.size(); ++i)
      path += "." + (parts[i].form == attribute ? parts[i].text : "");
    return path == "add.at" || path == "numpy.add.at";
  }

  /// The one function that changes an argument.
  Object add_at(const Expression& call) {
    if (call.parts.size() != 3 || call.parts[0].form != Expression::Form::name ||
        std::ranges::count(call.parts, Expression::Form::keyword, &Expression::form) > 0)
      throw PlacedError(call.place,
                        "add.at takes the name of an array, indices and values, without keywords");
    at_place(call.place, [&] {
      assign_part(call.parts[0], call.parts[1], evaluator_.value_of(call.parts[2]), added_at);
    });
    return evaluator_.variables.peek(call.parts[0].text);
  }

  /// For `name[key] = value`, or another `change` of that part.
  void assign_part(const Expression& name, const Expression& key, const Object& value,
                   decltype(&assigned) change = assigned) {
    const Object before = evaluator_.value_of(name);
    if (!before.is_array() || before.memory == 0)
      throw InputError("only an array with axes can have a part assigned, and not " + before.describe());
    // In `x[0], x[1] = x[1], x[0]`, Python's first assignment changes the second value.
    evaluator_.variables.require_unchanged("the value", value);
    const Array after = change(before.array, evaluator_.value_of(key), value);
    evaluator_.variables.note_change_in_place(name.text, builder_.line);
    evaluator_.variables.assign(name.text, after);
    places_[name.text] = name.place;
  }

  void assign(const Expression& target, const Object& value) {
    if (is_part_of_name(target))
      return at_place(target.place, [&] { assign_part(target.parts[0], target.parts[1].parts[0], value); });
    if (target.form == Expression::Form::name) {
      at_place(target.place, [&] { evaluator_.variables.assign(target.text, value); });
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
    for (Index i = 0; i < count; ++i) {
      Object part = has_rows ? subscripted(value.array, i) : value.items[i];
      if (has_rows) part.memory = value.memory;
      assign(target.parts[i], part);
    }
  }

  [[nodiscard]] std::vector<std::string> names_to_write() {
    std::vector<std::string> names = request_.saved;
    for (const std::string& name : names) {
      if (std::ranges::count(names, name) > 1) throw InputError(name + " is to be saved twice");
      if (evaluator_.variables.has(name)) continue;
      throw InputError(fmt::format("the program has no {} to save{}", name,
                                   suggestion(name, evaluator_.variables.names())));
    }
    if (!names.empty()) return names;
    names.assign(evaluator_.variables.unread().begin(), evaluator_.variables.unread().end());
    std::erase(names, "_");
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
  Builder& builder_;
  Evaluator evaluator_;
  /// Where each name was last assigned.
  std::map<std::string, std::size_t> places_;
  /// For each name, the number of the last statement that reads it.
  std::map<std::string, std::size_t> last_reads_;
  std::size_t statements_done_ = 0;
  std::string names_;
  /// A place on the builder's line.
  std::size_t place_of_line_ = 0;
};

}  // namespace

Array add_input(Builder& builder, graph::Value value) {
  value.offsets = nullptr;
  value.is_variable_length = false;
  return builder.as_seen(builder.input(value), value.is_stack_of_files ? 1 : 0);
}

Object as_dense(const Array& input, const graph::Value& value) {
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

graph::Graph runnable(const graph::Graph& needed) { return with_separate_outputs(needed); }

Results results_of(const Request& request, Builder& builder,
                   const std::function<Array(std::size_t)>& input) try {
  return Compiler(request, builder).run(input);
} catch (const PlacedError& error) {
  throw InputError(error.in(request.text));
}

Program compile(const Request& request) {
  Builder builder(request.is_double);
  builder.join_files = request.join_files;
  builder.room = request.memory / 8;
  const Results results = results_of(request, builder, [&](std::size_t number) {
    return add_input(builder, request.inputs[number].second);
  });
  Program program{runnable(builder.finish(results.arrays)), results.has_names, results.names};
  for (std::size_t i = 0; i < results.arrays.size(); ++i)
    program.graph.set_units(program.graph.outputs()[i].value, units_to_write(results.arrays[i].second));
  program.warnings = builder.messages.warnings();
  return program;
}

Object constant_from(const std::string& text) try {
  const std::vector<Statement> statements = parse_program(text);
  if (statements.size() != 1 || !statements[0].targets.empty() || !statements[0].imports.empty())
    throw InputError("it is no expression");
  Builder builder(true);
  Object value = Evaluator(builder).value_of(statements[0].value);
  if (value.is_array()) throw InputError("it is an array");
  return value;
} catch (const InputError& error) {
  throw InputError(fmt::format("'{}' is no constant: {}", text, error.what()));
} catch (const ValuesNeeded&) {
  throw InputError(fmt::format("'{}' is no constant", text));
}

}  // namespace crunch::language
