// Each border is made of slices of the array, so a padded array streams as a concatenation does.

#include "engine/language/padding.hpp"

#include <fmt/core.h>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/order.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

enum class PadMode {
  constant,
  empty,
  edge,
  wrap,
  reflect,
  symmetric,
  linear_ramp,
  maximum,
  minimum,
  mean,
  median
};

/// A small array as nested tuples of its numbers.
Object as_tuples(const Object& object) {
  if (!object.is_array()) return object;
  const Array& array = object.array;
  if (array.rank() > 2 || array.size() > 64)
    throw InputError("pad takes one value, a pair, or a pair for each axis");
  std::vector<Object> numbers;
  for (const c128 value : asked_values(array)) numbers.emplace_back(Number::of_value(value, array.type));
  if (array.rank() < 2) return array.rank() == 0 ? numbers[0] : Object::tuple(numbers);
  Object rows = Object::tuple({});
  for (auto row = numbers.begin(); row != numbers.end(); row += array.extent(1))
    rows.items.push_back(Object::tuple({row, row + array.extent(1)}));
  return rows;
}

/// Of what NumPy broadcasts to a pair for each axis.
Object side_of(const Object& given, int rank, int axis, std::size_t side) {
  const auto among = [](const Object& object, std::size_t which, std::size_t count) {
    if (object.sort != Object::Sort::tuple) return object;
    if (object.items.size() != 1 && object.items.size() != count)
      throw InputError("pad takes one value, a pair, or a pair for each axis");
    return as_tuples(object.items[which % object.items.size()]);
  };
  const Object pairs = as_tuples(given);
  const bool is_nested = !pairs.items.empty() && as_tuples(pairs.items[0]).sort == Object::Sort::tuple;
  return among(is_nested ? among(pairs, axis, rank) : pairs, side, 2);
}

/// What follows the end of one axis. The border before its start is that of the reversed array, reversed.
class Border {
 public:
  Border(Array array, int axis, Index width) : array_(std::move(array)), axis_(axis), width_(width) {}

  [[nodiscard]] Array reversed(const Array& array) const {
    return sliced(array, axis_, {array.extent(axis_) - 1, array.extent(axis_), -1});
  }

  [[nodiscard]] Array filled(const Number& number) const {
    Shape shape = array_.shape();
    shape[axis_] = width_;
    return array_.builder->filled(shape, array_.type, number).in_units(array_.units);
  }

  [[nodiscard]] Array edge() const { return repeated(last(array_, 1)); }

  /// Each round adds whole periods, and so doubles what the next can copy.
  [[nodiscard]] Array periodic(PadMode mode, bool is_odd) const {
    const Index length = array_.extent(axis_);
    const Index skipped = mode == PadMode::reflect ? 1 : 0;
    if (length == 1 && (skipped == 1 || mode != PadMode::wrap)) return edge();
    for (Array all = array_;;) {
      const Index made = all.extent(axis_) - length;
      const Index count = std::min(width_ - made, all.extent(axis_) - skipped);
      Array more = mode == PadMode::wrap ? sliced(all, axis_, {0, count})
                                         : sliced(reversed(all), axis_, {skipped, count});
      if (is_odd) more = converted(bare(last(all, 1)) * 2 - bare(more), array_.type).in_units(array_.units);
      if (count == width_) return more;
      all = concatenated(*array_.builder, {all, more}, axis_);
      if (made + count == width_) return last(all, width_);
    }
  }

  [[nodiscard]] Array ramp_to(const Number& end) const {
    const Type type = array_.is_complex() ? dtype::complex128 : dtype::float64;
    const Array steps = reversed(along_all(real_ramp(*array_.builder, width_)));
    const Array values =
        steps * ((converted(bare(last(array_, 1)), type) - end) / static_cast<double>(width_)) + end;
    return as_own(array_.type.is_integer() ? apply(Function::floor, {values}) : values);
  }

  [[nodiscard]] Array statistic(PadMode mode, const Object& length) const {
    const Index count =
        std::min(length.integer_if_given().value_or(array_.extent(axis_)), array_.extent(axis_));
    if (count < 1) throw InputError("stat_length must be at least 1");
    const Array part = last(array_, count);
    const Over over{{axis_}, true};
    if (mode == PadMode::maximum) return repeated(reduced(ops::Reduction::max, part, over));
    if (mode == PadMode::minimum) return repeated(reduced(ops::Reduction::min, part, over));
    const Array middle = mode == PadMode::mean ? mean(part, over) : median(part, over);
    return repeated(as_own(array_.type.is_integer() ? apply(Function::rint, {middle}) : middle));
  }

 private:
  [[nodiscard]] static Array bare(const Array& array) {
    return array.in_units("").arranged_as(Arrangement::bare);
  }
  [[nodiscard]] Array as_own(const Array& array) const {
    return converted(array, array_.type).in_units(array_.units);
  }
  [[nodiscard]] Array repeated(const Array& one) const { return sliced(one, axis_, {0, width_, 0}); }

  [[nodiscard]] Array last(const Array& array, Index count) const {
    return sliced(array, axis_, {array.extent(axis_) - count, count});
  }

  [[nodiscard]] Array along_all(const Array& row) const {
    Shape shape(array_.rank(), 1);
    shape[axis_] = width_;
    return reshaped(row, shape);
  }

  Array array_;
  int axis_;
  Index width_;
};

PadMode pad_mode(const Given& given) {
  using enum PadMode;
  const auto mode = one_of<PadMode>(given["mode"], {{"'constant'", constant},
                                                    {"'edge'", edge},
                                                    {"'wrap'", wrap},
                                                    {"'reflect'", reflect},
                                                    {"'symmetric'", symmetric},
                                                    {"'linear_ramp'", linear_ramp},
                                                    {"'maximum'", maximum},
                                                    {"'minimum'", minimum},
                                                    {"'mean'", PadMode::mean},
                                                    {"'median'", PadMode::median},
                                                    {"'empty'", empty}});
  const std::map<std::string, bool> is_taken{{"constant_values", mode == constant},
                                             {"end_values", mode == linear_ramp},
                                             {"stat_length", mode >= maximum},
                                             {"reflect_type", mode == reflect || mode == symmetric}};
  for (const auto& [keyword, is_known] : is_taken) {
    if (!is_known && !given.left_out.contains(keyword))
      throw InputError(fmt::format("the mode {} takes no {}", given["mode"].describe(), keyword));
  }
  return mode;
}

Array border_of(const Given& given, const Array& array, int axis, std::size_t side) {
  const PadMode mode = pad_mode(given);
  const auto own = [&](const char* name) { return side_of(given[name], array.rank(), axis, side); };
  const Index width = own("pad_width").integer();
  if (width < 0) throw InputError("a width of pad must not be negative");
  const Border plain(array, axis, width);
  if (mode <= PadMode::empty || width == 0) return plain.filled(asked_number(own("constant_values")));
  if (array.extent(axis) == 0) throw InputError("an empty axis can be padded only with a constant");
  if (array.size() == 0) return plain.filled({});
  const Border border(side == 0 ? plain.reversed(array) : array, axis, width);
  const bool is_odd = one_of<bool>(given["reflect_type"], {{"'even'", false}, {"'odd'", true}});
  const Array made = mode == PadMode::edge          ? border.edge()
                     : mode == PadMode::linear_ramp ? border.ramp_to(asked_number(own("end_values")))
                     : mode >= PadMode::maximum     ? border.statistic(mode, own("stat_length"))
                                                    : border.periodic(mode, is_odd);
  return side == 0 ? border.reversed(made) : made;
}

}  // namespace

Object pad_array(const Given& given) {
  Array array = given.array("array");
  for (int axis = 0; axis < array.rank(); ++axis) {
    const Array before = border_of(given, array, axis, 0);
    const Array after = border_of(given, array, axis, 1);
    if (before.extent(axis) + after.extent(axis) == 0) continue;
    // The new places have no coordinates, though their values come from places that do.
    Axes axes = given.builder.axes_of(array);
    const Arrangement arrangement = array.arrangement;
    array = concatenated(given.builder, {before, array, after}, axis);
    axes[axis] = axes[axis].resized(array.extent(axis));
    axes[axis].is_rearranged = true;
    array = given.builder.with_axes(array, std::move(axes));
    array.arrangement = arrangement;
  }
  return array;
}

}  // namespace crunch::language
