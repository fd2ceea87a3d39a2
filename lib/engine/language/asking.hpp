#pragma once

#include <span>

#include "engine/language/object.hpp"

// A shape may depend on values: the count of a mask, the largest bin, a computed shift. The builder then asks
// for them, and what they depend on runs before the graph is finished.
namespace crunch::language {

/// Computes values of a graph that is still growing.
class Answerer {
 public:
  virtual ~Answerer() = default;

  /// Whether its elements are in memory already, so that reading only a part of them would save nothing.
  [[nodiscard]] virtual bool is_at_hand(graph::ValueId value) const = 0;

  /// Says that calls to come will take `value`, which is therefore worth keeping once it has been computed.
  virtual void expect_use(graph::ValueId value) = 0;

  /// Computes `value` unless it is known, and keeps it.
  virtual void keep(graph::ValueId value) = 0;

  /// Copies the bytes of a value that is kept, from `offset` on.
  virtual void copy_out(graph::ValueId value, Index offset, std::span<std::byte> to) = 0;
};

/// What asking throws if the builder has no Answerer.
class ValuesNeeded : public std::runtime_error {
 public:
  ValuesNeeded() : std::runtime_error("a shape in this program depends on values") {}
};

/// Whether `array` is a view of an input that lies in memory.
[[nodiscard]] bool is_at_hand(const Array& array);

/// The most elements that the next function gives.
inline constexpr Index most_at_hand = 4096;

/// The integers of a list in the program, or of an input that is at hand. It computes nothing.
[[nodiscard]] std::optional<std::vector<Index>> integers_at_hand(const Array& array);

/// Computes `array` now, and keeps it for the calls that follow. Each time is a pass over what it depends on,
/// so ask for several numbers as one array.
void keep_now(const Array& array);

/// Says that an array, or those in a tuple or a slice, will be needed after the next question. They are then
/// kept from its pass, if that computes them and they fit.
void expect_use_of(const Object& object);

/// As `keep_now`, and gives its elements in C's order.
[[nodiscard]] graph::Values asked_values(const Array& array);

/// The same, of booleans or integers.
[[nodiscard]] std::vector<Index> asked_integers(const Array& array);

/// The same, of an array with one element.
[[nodiscard]] Index asked_integer(const Array& array);

/// An array without axes as one of NumPy's scalars. Throws InputError for anything but that or a number.
[[nodiscard]] Number asked_number(const Object& object);

/// For integers that may be more than the memory holds: `count` of them, from the element `first` on.
[[nodiscard]] std::vector<Index> asked_integers(const Array& array, Index first, Index count);

}  // namespace crunch::language
