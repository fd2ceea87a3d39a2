#pragma once

#include "crunch/image/options.hpp"
#include "engine/language/graph_builder.hpp"

// Filters over the neighbours of each element, in SciPy's types. It computes each sum in double, and rounds
// or truncates it to the result's type before the next axis is filtered.
namespace crunch::language {

/// A small array whose elements must be known before the job runs.
struct KnownArray {
  Shape shape;
  graph::Values values;
  bool is_complex = false;

  /// Of nested lists, or of an array, which is computed now.
  [[nodiscard]] static KnownArray of(Builder& builder, const Object& object);
};

/// Throws InputError for a footprint without elements, or with too many.
const Shape& require_footprint(const Shape& shape);

/// One footprint of a filter, and where it lies.
struct FilterStep {
  Footprint footprint;
  /// The imaginary parts of its weights, if they are complex.
  std::vector<double> imaginary{};
  Shape before{};
  std::vector<Edge> edges{};
};

struct Filtering {
  Statistic statistic;
  /// Of the result, and of what lies between the steps.
  Type type;
  std::vector<FilterStep> steps{};
  c128 fill{};
  Index rank = 0;
  /// The shape of the result of a single step with constant edges, if it isn't that of the input.
  std::optional<Shape> outputs{};
};

[[nodiscard]] Array filtered_by(const Array& x, const Filtering& filtering);

}  // namespace crunch::language
