#pragma once

#include <map>

#include "engine/language/object.hpp"
#include "engine/ops/signals/transform.hpp"

namespace crunch::language {

/// Turns the rolls, windows and magnitudes beside a transform into its options, which cost no pass over
/// memory.
///
/// The program is first built as it is written, which gives its values their shapes and names. What follows a
/// transform is folded in only as far as all its uses agree, so that it never runs twice.
class Fusion {
 public:
  /// Each of these tells how `result` was computed.
  void note_roll(const Array& result, const Array& operand, const Shape& shifts);
  void note_product(const Array& result, const Array& a, const Array& b);
  void note_magnitude(const Array& result, const Array& operand, Keep keep);

  /// `settings` lists its axes, and `a` is floating.
  [[nodiscard]] Array transform(const std::string& name, const Array& a, ops::TransformSettings settings);

  /// Lets transforms yield what the outputs of `graph` need of them. The calls that this spares stay in it.
  void rewrite(graph::Graph& graph, graph::Messages& messages) const;

  /// The calls that `rewrite` would put in, by their results, if the graph had these `outputs`. It goes back
  /// no further than to the values that are known.
  [[nodiscard]] std::map<graph::ValueId, graph::Call> replacements(const graph::Graph& graph,
                                                                   const std::vector<graph::Output>& outputs,
                                                                   const graph::IsKnown& is_known,
                                                                   graph::Messages& messages) const;

 private:
  struct Roll {
    Array operand;
    Shape shifts;
  };

  /// A product with a real array that varies along one axis alone.
  struct Taper {
    Array operand;
    Array window;
    int axis;
  };

  /// How one transform could yield a value.
  struct Recipe {
    ops::TransformSettings settings;
    std::vector<graph::ValueId> operands;
    /// The transform as it was called, and the value that this one was computed from.
    graph::ValueId plain;
    graph::ValueId parent;
  };

  /// Each takes `a` back by one step and says so, or returns false.
  bool fold_roll(Array& a, ops::TransformSettings& settings) const;
  bool fold_taper(Array& a, ops::TransformSettings& settings, std::vector<graph::ValueId>& windows) const;

  /// The recipe for a value, unless it would go past one that is known.
  [[nodiscard]] const Recipe* recipe_for(const graph::Graph& graph, graph::ValueId value,
                                         const graph::IsKnown& is_known) const;

  /// For each transform: the last value on the way from it to all that are needed.
  [[nodiscard]] std::map<graph::ValueId, graph::ValueId> shared_results(
      const graph::Graph& graph, const std::vector<graph::Output>& outputs,
      const graph::IsKnown& is_known) const;

  std::map<graph::ValueId, Roll> rolls_;
  std::map<graph::ValueId, Taper> tapers_;
  std::map<graph::ValueId, Recipe> recipes_;
};

}  // namespace crunch::language
