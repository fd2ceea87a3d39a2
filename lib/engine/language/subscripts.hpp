#pragma once

#include "engine/language/array_manipulation.hpp"

// NumPy's rule for subscripts that hold arrays.
namespace crunch::language {

/// Whether `key` holds a list, a mask or an array with axes, and so gives a copy and not a view.
[[nodiscard]] bool has_arrays(const Object& key);

/// Such a subscript, taken apart. In `x[2, :, rows, :, mask]`, the slices and the integer give a view of `x`.
/// The axes that the arrays pick from are then made neighbours, so that one flat index can stand for all the
/// arrays.
class Picking {
 public:
  /// Throws InputError where NumPy raises.
  Picking(const Array& array, const Object& key);

  /// `array[key]`
  [[nodiscard]] Array read() const;

  /// The key without its arrays, and the part of the array which that gives, after `array[key] = value`. The
  /// value has the array's type.
  [[nodiscard]] const Object& slices() const { return slices_; }
  [[nodiscard]] Array part_with(const Array& value) const;

 private:
  /// An array of the key, and how many axes it picks from.
  struct Pick {
    Array array;
    int axes = 1;

    [[nodiscard]] bool is_mask() const { return array.type.is_boolean(); }
  };

  [[nodiscard]] Shape picked_shape() const;
  [[nodiscard]] int later_axes() const { return source_.rank() - axis_ - static_cast<int>(picked_.size()); }
  [[nodiscard]] const Array* only_mask() const;

  /// The arrays, broadcast together, as places among the flat elements of the picked axes.
  [[nodiscard]] Array flat_indices() const;

  /// `value` with `rank` axes at `axis_` for the arrays' own, and with all the others of the source.
  [[nodiscard]] Array lined_up(Array value, int rank) const;
  [[nodiscard]] Array source_with(const Array& given) const;
  [[nodiscard]] Array source_with_slices(const std::vector<Picked>& slices, const Array& given) const;
  [[nodiscard]] Array source_with_rows(const Array& flat, const Array& given) const;
  [[nodiscard]] Array source_with_last_writers(const Array& flat, const Array& values) const;

  Object slices_;
  std::vector<Pick> picks_;
  /// The picked axes of the view that the slices give.
  Shape picked_;
  /// That view, with those axes moved together so that they begin at `axis_`.
  Array source_;
  int axis_ = 0;
  /// Whether a slice parts the arrays and integers of the key. NumPy then puts the arrays' own axes first.
  bool comes_first_ = false;
};

}  // namespace crunch::language
