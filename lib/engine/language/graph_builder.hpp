#pragma once

#include <map>
#include <set>

#include "crunch/fft/lazy_window.hpp"
#include "engine/language/asking.hpp"
#include "engine/language/object.hpp"
#include "engine/language/patchwork.hpp"
#include "engine/language/transform_fusion.hpp"

namespace crunch::language {

/// Spells a node's options as SciPy's keywords.
class KeywordMessages final : public graph::Messages {
 public:
  [[nodiscard]] std::string spell(const std::string& name, const std::string& value) const override;
};

/// The graph of a program or a subcommand, as it grows. Equal calls are made once.
class Builder {
 public:
  /// `is_double` is the precision of the arrays that a program makes itself.
  explicit Builder(bool is_double) : made_type_{.is_double = is_double} {}

  [[nodiscard]] Type made_type() const { return made_type_; }

  /// All calls so far, as they were written.
  [[nodiscard]] const graph::Graph& graph() const { return graph_; }

  /// All of a new input of the graph, as it is stored.
  [[nodiscard]] Array input(const graph::Value& value);

  /// An input as the program sees it. With `Layout::column_major` its axes are reversed, but for the `kept`
  /// first ones.
  [[nodiscard]] Array as_seen(Array input, int kept) const;

  /// All of a value, without units.
  [[nodiscard]] Array whole_array(graph::ValueId id);

  /// The value that holds `array`, which is computed now if it is only a view.
  [[nodiscard]] graph::ValueId computed(const Array& array);

  [[nodiscard]] Axes axes_of(const Array& array) const {
    return array.view.axes_from(graph_.value(array.base).axes);
  }

  /// For the result of a function whose steps lose the names of its axes.
  [[nodiscard]] Array with_axes(const Array& array, Axes axes);

  /// `array` with the names and coordinates of `model`, which has its shape. Unlike `with_axes`, it leaves
  /// the other users of the same value theirs.
  [[nodiscard]] Array with_axes_of(const Array& array, const Array& model);

  /// The one result of a call that is never shared with an equal one, and so can have these `axes`.
  [[nodiscard]] graph::ValueId named_call(ops::NodePointer node, std::vector<graph::ValueId> operands,
                                          Axes axes);

  /// The result of a `plain` call, but from other calls that give the same elements within the `room`. See
  /// `plain_forms`.
  [[nodiscard]] Array in_place_of(Array plain, const Array& streamed);

  /// Whether `array` is all of its value, as that is stored.
  [[nodiscard]] bool is_whole(const Array& array) const {
    return !array.is_conjugated && array.view == ops::View::of_all(graph_.value(array.base).shape);
  }

  /// What a node is built from.
  [[nodiscard]] graph::Value value_of(const Array& array) const;

  /// The results of `node`. `name` tells nodes apart whose settings may be alike.
  std::vector<Array> call(const std::string& name, ops::NodePointer node, const std::vector<Array>& operands);

  /// `values` holds every element, or one for them all.
  [[nodiscard]] Array constant(const Shape& shape, Type type, graph::Values values);

  /// With `number` in every place, as `as_scalar` converts it.
  [[nodiscard]] Array filled(const Shape& shape, Type type, const Number& number);

  /// An array, or a number or nested tuples as `numpy.asarray` takes them.
  [[nodiscard]] Array array_of(const Object& object, std::optional<Type> type = {});

  /// Makes the `arrays` the outputs, each with the suffix of its name, and returns the graph of all that they
  /// need. It runs only if each has a value of its own, and no call takes what an output's call yields.
  [[nodiscard]] graph::Graph finish(const std::vector<std::pair<std::string, Array>>& arrays);

  /// If `array` is all of a stack of files: those files, read as one array that is joined along their `axis`.
  [[nodiscard]] std::optional<Array> joined_files(const Array& array, int axis);

  JoinFiles join_files;
  Layout layout = Layout::unsaid;
  /// Whether inputs are bare numbers, whose axes and units are never compared.
  bool is_by_position = false;
  /// Whether `+ - * **` of narrow integers keep their type and wrap, as in NumPy. Otherwise they give int64.
  bool wraps_integers = false;
  /// Whether a NaN reaches as far in a filter as it does in SciPy, and not only as far as it has to.
  bool spreads_nan_as_scipy = false;
  /// Whether functions such as `sqrt` take narrow integers in double precision too.
  bool widens_integers_to_double = false;
  /// The pairs of coordinates that were found to agree. Those of a long axis are then read once.
  std::set<std::pair<std::shared_ptr<const CoordinateType>, std::shared_ptr<const CoordinateType>>> agreeing;
  KeywordMessages messages;
  /// Of the statement that is being built, for the names of its calls. A subcommand has none, and so zero.
  int line = 0;
  /// How often single precision has become double.
  int widenings = 0;
  /// For the result of each `abs`: its operand.
  std::map<graph::ValueId, Array> magnitudes;
  /// The real rows whose values are known before the job runs. A spectrum's kernel can take one for its
  /// window.
  std::map<graph::ValueId, LazyWindow> known_rows;
  /// If it is set: the same for an input that the front end has in memory. Nothing for any other value.
  std::function<std::optional<LazyWindow>(graph::ValueId)> row_in_memory;
  /// The most bytes that an array may have if each slab is to hold all of it.
  Index room = std::numeric_limits<Index>::max();
  /// Null where nothing can be computed yet. See asking.hpp.
  Answerer* answerer = nullptr;
  /// If it is set: the values that the rest of a program will take.
  std::function<std::vector<graph::ValueId>()> values_in_use;
  /// For a value whose calls were chosen by the `room`: an earlier one with the same elements. A job's digest
  /// goes by that, so that it doesn't depend on the memory.
  std::map<graph::ValueId, graph::ValueId> plain_forms;
  /// The elements of the short constants that are integers.
  std::map<graph::ValueId, graph::Values> listed_integers;
  /// The elements of the small values that were asked for lately.
  std::map<graph::ValueId, std::vector<std::byte>> answers;
  /// If it is set: `parts` joined along an axis by fewer calls than they took, if they are a loop's rounds.
  /// The result's axes and units are arbitrary.
  std::function<std::optional<Array>(const std::vector<Array>& parts, int axis)> join_rounds;
  Fusion fusion;
  Patchwork patchwork;

 private:
  /// Of a call's results. They are bare only if no other operand gives them names.
  [[nodiscard]] Arrangement arrangement_from(const std::vector<Array>& operands) const;

  Type made_type_;
  graph::Graph graph_;
  std::map<std::string, std::vector<graph::ValueId>> made_;
  std::map<std::pair<graph::ValueId, int>, Array> joined_;
};

/// Throws InputError for a negative extent, more than 32 axes or more than 2^48 elements.
const Shape& require_possible(const Shape& shape);

}  // namespace crunch::language
