#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "crunch/core/shape.hpp"
#include "files/hdf5/handle.hpp"

namespace crunch::h5 {

using Value = std::variant<std::string, Index, double, Shape, std::vector<std::string>>;
using Attributes = std::map<std::string, Value>;

template <class T>
[[nodiscard]] std::optional<T> find(const Attributes& attributes, const std::string& name) {
  const auto found = attributes.find(name);
  if (found == attributes.end() || !std::holds_alternative<T>(found->second)) return std::nullopt;
  return std::get<T>(found->second);
}

[[nodiscard]] bool has_attribute(Id object, const char* name);

/// Empty unless the attribute is there and is one text, or a list of one.
[[nodiscard]] std::string text_attribute(Id object, const char* name);

[[nodiscard]] std::vector<std::string> attribute_names(Id object);

/// The `count` strings of an open attribute, of fixed or variable length.
[[nodiscard]] std::vector<std::string> read_texts(Id attribute, Id type, Index count);

/// UTF-8 of any length.
[[nodiscard]] Handle text_type();

/// Those that a Value can hold.
[[nodiscard]] Attributes read_attributes(Id object);
[[nodiscard]] Attributes read_attributes(Id object, const std::vector<std::string>& names);

void write_attributes(Id object, const Attributes& attributes);

}  // namespace crunch::h5
