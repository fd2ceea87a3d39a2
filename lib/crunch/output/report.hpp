#pragma once

#include <string>

#include "crunch/core/kind.hpp"
#include "crunch/h5/attributes.hpp"

namespace crunch::output {

/// It rises when a reader of older result files would misread a new one.
inline constexpr Index result_format = 1;

/// On a result that was appended: the file's modification times before and after.
inline constexpr const char* append_times_attribute = "append_times";

/// What a command that wrote a result has to say.
struct Report {
  /// The result's address, shape and type.
  std::string output;
  Shape shape;
  Type type;
  /// As they are stored on the result.
  h5::Attributes facts{};
  Kind kind = Kind::floating;
  /// Whether --resume found the result, and so did nothing.
  bool was_finished = false;
  /// Those that the patterns and lists of its inputs stood for.
  std::vector<std::string> files{};
};

}  // namespace crunch::output
