#pragma once

#include <string>

#include "base/axes/axis.hpp"
#include "base/layout/offsets.hpp"
#include "base/layout/types.hpp"

namespace crunch::graph {

/// All that is known of an array before any of it is read or computed.
struct Value {
  /// What messages call it.
  std::string name;
  Shape shape;
  Type type;
  /// If it is ragged: where along its first axis each item begins.
  ItemOffsets offsets{};
  /// Whether the ragged items come as lists, and not as rows with offsets beside them.
  bool is_variable_length = false;
  bool is_from_matlab = false;
  /// Whether it is an input whose first axis runs over files.
  bool is_stack_of_files = false;
  /// If those differ in shape or in their coordinates: how. It is then no array until they are joined.
  std::string unevenness{};
  /// It may be empty, if no axis has a name. A Graph fills it in.
  Axes axes{};
  /// Of its values, as its file spells them. Empty if they are not known.
  std::string units{};

  /// "NAME has the shape (3, 4)", to begin an error with.
  [[nodiscard]] std::string description() const { return name + " has the shape " + to_string(shape); }
};

}  // namespace crunch::graph
