#pragma once

#include <string>

#include "crunch/core/element.hpp"
#include "crunch/core/error.hpp"
#include "crunch/h5/handle.hpp"

namespace crunch::h5 {

/// The dataset holds something other than an array of numbers. Nothing is wrong with it.
class NotNumeric : public InputError {
 public:
  using InputError::InputError;
};

/// How the elements of a dataset are read.
struct StoredType {
  Element element;
  /// The library's name for `element`, with the member names that the file uses.
  Handle memory;
  /// Whether the file's bytes are `element`s already, so that they can be read around the library.
  bool is_native = false;
};

/// `field`, unless empty, picks a member of a compound type. Throws NotNumeric.
[[nodiscard]] StoredType stored_type(Id file_type, const std::string& field = "");

/// Complex numbers are the compound {r, i}.
[[nodiscard]] Handle result_type(Type type);

/// For any type: "c64", "complex i16", "big-endian f64", "text".
[[nodiscard]] std::string describe_type(Id file_type);

}  // namespace crunch::h5
