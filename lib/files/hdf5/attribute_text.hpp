#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/layout/element.hpp"
#include "crunch/core/shape.hpp"
#include "files/hdf5/handle.hpp"

// Stored values of any type as text, for showing them to the user.
namespace crunch::h5 {

/// The shortest text that Python reads as this value: "3", "0.1", "nan", "1-2j".
[[nodiscard]] std::string number_text(const Element& element, const std::byte* stored);

struct AttributeText {
  std::string name;
  /// As `describe_type` words it.
  std::string type{};
  Shape shape{};
  bool is_numeric = false;
  /// In row-major order. None for a type that is neither numbers nor text.
  std::vector<std::string> values{};
};

/// All attributes of a dataset or a group, in the order of their names.
[[nodiscard]] std::vector<AttributeText> attributes_as_text(Id object);

}  // namespace crunch::h5
