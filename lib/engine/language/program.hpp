#pragma once

#include "engine/language/object.hpp"
#include "engine/language/syntax.hpp"

namespace crunch::language {

/// A program, and what the user gave it.
struct Request {
  std::string text;
  /// They become the graph's inputs, in this order.
  std::vector<std::pair<std::string, graph::Value>> inputs{};
  std::vector<std::pair<std::string, Object>> constants{};
  /// The names to write. If there are none, the program's end decides.
  std::vector<std::string> saved{};
  /// The precision of the arrays that the program makes.
  bool is_double = true;
  /// Needed if an input is a stack of files.
  JoinFiles join_files{};
  Layout layout = Layout::unsaid;
  /// Whether the inputs are bare numbers, whose axes and units are never compared.
  bool is_by_position = false;
  /// Whether functions such as `sqrt` take narrow integers in double precision too.
  bool widens_integers_to_double = false;
  /// Of the job. It decides whether a gather takes its source whole, and changes no value.
  Index memory = std::numeric_limits<Index>::max();
};

struct Program {
  graph::Graph graph;
  /// Whether its outputs have names, which their suffixes hold after a slash. Otherwise there is one.
  bool has_names = false;
  /// A line for each name that was given or assigned, with its shape and type.
  std::string names{};
  std::vector<std::string> warnings{};
};

/// Makes `value` the next input of the builder's graph. Returns it as a program sees its axes.
[[nodiscard]] Array add_input(Builder& builder, graph::Value value);

/// What the name of that `input` stands for. Items of one length are rows, and files that differ in shape are
/// no array. Throws InputError for items of different lengths.
[[nodiscard]] Object as_dense(const Array& input, const graph::Value& value);

/// The graph that a job runs for the outputs of `needed`, which has no other calls than they need. It has the
/// same inputs and outputs, in their order.
[[nodiscard]] graph::Graph runnable(const graph::Graph& needed);

/// What a program leaves to be written.
struct Results {
  /// Each with the suffix of its name.
  std::vector<std::pair<std::string, Array>> arrays{};
  /// As those of a Program.
  bool has_names = false;
  std::string names{};
};

/// Runs a program's statements in `builder`. `input` makes the request's input with this number the next of
/// the graph, as `add_input` does. Throws InputError, whose message shows the place.
[[nodiscard]] Results results_of(const Request& request, Builder& builder,
                                 const std::function<Array(std::size_t)>& input);

/// The same, in a builder that computes nothing. Throws ValuesNeeded if a shape depends on values.
[[nodiscard]] Program compile(const Request& request);

/// The value of an expression that needs no array, such as "-1e3", "2+1j" or "(-2,-1)". Throws InputError for
/// any other text.
[[nodiscard]] Object constant_from(const std::string& text);

}  // namespace crunch::language
