#pragma once

#include <memory>
#include <string>
#include <vector>

#include "crunch/core/error.hpp"
#include "files/hdf5/address.hpp"
#include "files/hdf5/handle.hpp"

namespace crunch::h5 {

/// The values have no text that would be the same in two files, as references to regions have none.
class HasNoText : public InputError {
 public:
  using InputError::InputError;
};

/// A dataset that is no array of numbers, or such a member of a table, with each value as text. Equal values
/// give equal texts however they are stored: a string loses its padding, and a reference becomes the path of
/// its target.
class TextColumn {
 public:
  /// `member` leads through nested compounds and arrays of them. It is empty for the whole element.
  TextColumn(const Address& address, const std::vector<std::string>& member);
  TextColumn(const TextColumn&) = delete;
  TextColumn& operator=(const TextColumn&) = delete;
  ~TextColumn();

  /// After the slice. An array within an element is part of that element's text.
  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// The bytes of a stored element, without what it points to.
  [[nodiscard]] Index element_bytes() const;

  /// In row-major order.
  [[nodiscard]] std::vector<std::string> read(const Region& region) const;

 private:
  struct Layout;

  Address address_;
  Handle dataset_;
  Handle type_;
  std::unique_ptr<const Layout> layout_;
  Slice slice_;
  Shape shape_;
};

}  // namespace crunch::h5
