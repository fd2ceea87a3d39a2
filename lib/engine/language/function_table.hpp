#pragma once

#include <functional>
#include <set>

#include "engine/language/graph_builder.hpp"

// The table of the functions that a program may call. To add one, add a line to a file in table/.
namespace crunch::language {

/// The arguments of one call, by the names of the function's parameters.
struct Given {
  Builder& builder;
  std::map<std::string, Object> arguments{};
  /// The parameters that the call left to their defaults.
  std::set<std::string> left_out{};

  [[nodiscard]] const Object& operator[](const std::string& name) const { return arguments.at(name); }
  [[nodiscard]] Array array(const std::string& name) const { return builder.array_of(arguments.at(name)); }
};

/// Whether, in NumPy, a function's results share the memory of its arguments.
enum class Sharing {
  never,
  /// If they are views of the same value here too. `diag` of a matrix is, and that of a vector is not.
  as_views,
  /// Even where a call computes them here, as for a reshape.
  always,
};

struct Definition {
  /// As Python writes it, such as "sum(a, axis=None, !out=None)". A parameter with `!` is NumPy's, and we
  /// take only its default. One with `*` takes all further arguments, as a tuple.
  std::string signature;
  std::string help;
  std::function<Object(const Given&)> body;
  Sharing sharing = Sharing::never;

  [[nodiscard]] std::string name() const { return signature.substr(0, signature.find('(')); }
};

struct Chapter {
  std::string title;
  std::vector<Definition> definitions;
};

[[nodiscard]] Chapter elementwise_chapter();
[[nodiscard]] Chapter conversions_chapter();
[[nodiscard]] Chapter formulas_chapter();
[[nodiscard]] Chapter special_chapter();
[[nodiscard]] Chapter polynomials_chapter();
[[nodiscard]] Chapter reductions_chapter();
[[nodiscard]] Chapter statistics_chapter();
[[nodiscard]] Chapter quantiles_chapter();
[[nodiscard]] Chapter sorting_chapter();
[[nodiscard]] Chapter unique_chapter();
[[nodiscard]] Chapter histograms_chapter();
[[nodiscard]] Chapter groups_chapter();
[[nodiscard]] Chapter lookups_chapter();
[[nodiscard]] Chapter moments_chapter();
[[nodiscard]] Chapter normal_distribution_chapter();
[[nodiscard]] Chapter norms_chapter();
[[nodiscard]] Chapter differences_chapter();
[[nodiscard]] Chapter joining_chapter();
[[nodiscard]] Chapter indexing_chapter();
[[nodiscard]] Chapter filled_arrays_chapter();
[[nodiscard]] Chapter windows_chapter();
[[nodiscard]] Chapter products_chapter();
[[nodiscard]] Chapter shapes_chapter();
[[nodiscard]] Chapter makers_chapter();
[[nodiscard]] Chapter transforms_chapter();
[[nodiscard]] Chapter fourier_relatives_chapter();
[[nodiscard]] Chapter cosine_transforms_chapter();
[[nodiscard]] Chapter convolutions_chapter();
[[nodiscard]] Chapter image_filters_chapter();
[[nodiscard]] Chapter image_formulas_chapter();
[[nodiscard]] Chapter spectra_chapter();
[[nodiscard]] Chapter signals_chapter();
[[nodiscard]] Chapter scans_chapter();
[[nodiscard]] Chapter recursive_filters_chapter();
[[nodiscard]] Chapter algebra_chapter();
[[nodiscard]] Chapter matrix_functions_chapter();
[[nodiscard]] Chapter eigen_chapter();
[[nodiscard]] Chapter orthogonal_chapter();

/// By name. A function that differs between modules is there again as, say, "linalg.trace".
[[nodiscard]] const std::map<std::string, Definition>& definitions();

/// Each with its keyword. Those without one have an empty name, and come first.
using CallArguments = std::vector<std::pair<std::string, Object>>;

/// By name, with the defaults filled in and numbers for named axes.
[[nodiscard]] Given given_to(Builder& builder, const Definition& function, const CallArguments& arguments);

[[nodiscard]] Object call_function(Builder& builder, const Definition& function,
                                   const CallArguments& arguments);

/// The same, by a function that is made of others.
[[nodiscard]] Object called(Builder& builder, const std::string& name, const std::vector<Object>& arguments);

/// The argument `name` in a floating type. Throws InputError unless it has two axes or more.
[[nodiscard]] Array matrices_given(const Given& given, const std::string& name);

/// The value that goes with `word`. The choices are spelled as a program writes them, such as "'ortho'".
template <class T>
[[nodiscard]] T one_of(const Object& word, const std::vector<std::pair<std::string, T>>& choices) {
  std::string all;
  for (const auto& [text, value] : choices) {
    if (word.describe() == text) return value;
    all += (all.empty() ? "" : ", ") + text;
  }
  throw InputError(word.describe() + " is not supported; take one of " + all);
}

/// Every function with its parameters and its help, as text.
[[nodiscard]] std::string list_functions();

/// "; did you mean ...?", or nothing if no name is near.
[[nodiscard]] std::string suggestion(const std::string& name, const std::vector<std::string>& names);

}  // namespace crunch::language
