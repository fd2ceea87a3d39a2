#pragma once

#include <optional>

#include "engine/graph/graph.hpp"
#include "engine/ops/arrays/shapes.hpp"

namespace crunch::language {

class Builder;

/// Opens a further input: the files of the one with this number, joined along one of their axes.
using JoinFiles = std::function<graph::Value(std::size_t input, int axis)>;

/// How a program takes its inputs, and stores its results.
enum class Layout {
  /// As `row_major`, but what MATLAB wrote is refused wherever the choice would matter.
  unsaid,
  /// With the axes as they are stored, and as h5py shows them.
  row_major,
  /// With the axes reversed, as MATLAB, Julia and Fortran show them.
  column_major,
};

/// How far the program has taken it upon itself to line up an array's axes with those of others.
enum class Arrangement {
  /// They lie as the inputs have them.
  stored,
  /// The program has put them in another order, so their names may meet other names.
  transposed,
  /// The program takes the array as bare numbers, so neither its axes nor its units are compared.
  bare,
};

/// An array of a program. Slices, transposes and conjugates only change its `view`; nothing is computed for
/// them until a node needs the array.
struct Array {
  Builder* builder = nullptr;
  graph::ValueId base = 0;
  ops::View view{};
  Type type{};
  bool is_conjugated = false;
  /// Views keep them. The result of a call has none until its function says so.
  std::string units{};
  Arrangement arrangement = Arrangement::stored;
  /// Whether it comes from a MATLAB variable, and the command hasn't said how to take those.
  bool is_from_matlab = false;
  /// Whether it is uint64 only as a sum of narrower integers. Where integers don't wrap, arithmetic takes it
  /// as int64, so that `sum(a) - sum(b)` may be negative.
  bool is_narrow_sum = false;

  [[nodiscard]] const Shape& shape() const { return view.shape; }
  [[nodiscard]] int rank() const { return static_cast<int>(view.shape.size()); }
  [[nodiscard]] Index size() const { return element_count(view.shape); }
  [[nodiscard]] bool is_complex() const { return type.is_complex; }

  [[nodiscard]] Array in_units(std::string new_units) const;

  /// With at least this arrangement.
  [[nodiscard]] Array arranged_as(Arrangement least) const;

  /// Of an axis that may be negative.
  [[nodiscard]] Index extent(Index axis) const;
};

struct Number {
  enum class Sort { boolean, integer, real, complex };

  Sort sort = Sort::integer;
  c128 value{};
  /// The value of a boolean or an integer, exactly.
  Integer whole = 0;
  /// Of one of NumPy's scalars, which widens an array as an array of its type would. Python's numbers have
  /// none.
  std::optional<Type> type{};

  [[nodiscard]] static Number of_integer(Integer whole) {
    return {Sort::integer, {static_cast<double>(whole), 0}, whole};
  }

  /// Between one of NumPy's scalars and one of the `graph::Values`.
  [[nodiscard]] static Number of_value(c128 value, Type type);
  [[nodiscard]] c128 as_value() const { return is_whole() ? graph::value_of_integer(whole) : value; }

  [[nodiscard]] bool is_whole() const { return sort <= Sort::integer; }
};

/// Whatever an expression may be. Its accessors throw InputError if it is something else.
struct Object {
  /// `uneven_files` is an input whose files differ in shape. Its `text` says how, and only `concatenate`
  /// takes it.
  enum class Sort { none, ellipsis, number, text, tuple, slice, data_type, array, uneven_files };

  Object() = default;
  explicit Object(Sort sort, std::vector<Object> items = {}) : sort(sort), items(std::move(items)) {}
  Object(Number number) : sort(Sort::number), number(number) {}
  Object(Index whole) : Object(Number::of_integer(whole)) {}
  Object(int whole) : Object(Index{whole}) {}
  Object(double real) : Object(Number{Number::Sort::real, {real, 0}}) {}
  Object(Array array) : sort(Sort::array), array(std::move(array)) {}
  Object(Type type) : sort(Sort::data_type) { array.type = type; }

  [[nodiscard]] static Object truth(bool value) {
    return Number{Number::Sort::boolean, {value ? 1.0 : 0.0, 0}, value};
  }
  [[nodiscard]] static Object of_text(std::string text);
  [[nodiscard]] static Object tuple(std::vector<Object> items) {
    return Object(Sort::tuple, std::move(items));
  }
  /// A tuple whose items are also its attributes, as NumPy's decompositions give.
  [[nodiscard]] static Object named_tuple(std::vector<std::string> fields, std::vector<Object> items);
  [[nodiscard]] static Object of_shape(const Shape& shape) { return tuple({shape.begin(), shape.end()}); }

  [[nodiscard]] bool is_none() const { return sort == Sort::none; }
  [[nodiscard]] bool is_number() const { return sort == Sort::number; }
  [[nodiscard]] bool is_python_number() const { return is_number() && !number.type; }
  [[nodiscard]] bool is_array() const { return sort == Sort::array; }

  /// That of an array without axes is computed now.
  [[nodiscard]] Index integer() const;
  [[nodiscard]] double real() const;
  [[nodiscard]] bool is_true() const { return integer() != 0; }
  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] const std::vector<Object>& sequence() const;
  [[nodiscard]] Type data_type() const;

  /// One integer, or a tuple of them.
  [[nodiscard]] Shape integers() const;

  [[nodiscard]] std::optional<Index> integer_if_given() const {
    return is_none() ? std::nullopt : std::optional(integer());
  }

  /// As a program would write it, or for an array its shape and type.
  [[nodiscard]] std::string describe() const;

  Sort sort = Sort::none;
  Number number{};
  std::string text{};
  std::vector<Object> items{};
  /// A list is a tuple everywhere but in a subscript, where NumPy takes it for places along one axis.
  bool is_list = false;
  std::vector<std::string> fields{};
  Array array{};
  /// Arrays and lists that would share their memory in Python have the same number. Zero until one is named.
  int memory = 0;
};

/// NumPy's number of an axis, which may be negative, as one from zero.
[[nodiscard]] int axis_within(Index axis, Index rank);

/// The same for several, which must differ.
[[nodiscard]] std::vector<int> axes_within(const Shape& axes, Index rank);

/// 0, 1, ..., rank - 1.
[[nodiscard]] Shape all_axes(Index rank);

}  // namespace crunch::language
