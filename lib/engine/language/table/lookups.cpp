// What looks each element up in a short table.

#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/asking.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/gathering.hpp"
#include "engine/language/order.hpp"
#include "engine/language/scans.hpp"
#include "engine/language/searching.hpp"

namespace crunch::language {
namespace {

Object digitize(const Given& given) {
  const Array bins = given.array("bins");
  if (bins.rank() != 1 || bins.is_complex()) throw InputError("the bins must be one row of real numbers");
  const graph::Values edges = asked_values(bins);
  const auto all_follow = [&](auto order) {
    return std::ranges::adjacent_find(edges, std::not_fn(order), &c128::re) == edges.end();
  };
  const bool is_right = !given["right"].is_true();
  if (all_follow(std::less_equal())) return searched(bins, given.array("x"), is_right);
  if (!all_follow(std::greater_equal())) throw InputError("the bins must either rise or fall");
  return bins.size() -
         searched(sliced(bins, 0, {bins.size() - 1, bins.size(), -1}), given.array("x"), is_right);
}

Object isin(const Given& given) {
  constexpr Index most_comparisons = 16;
  const Array x = given.array("element").in_units("");
  const Array wanted =
      reshaped(given.array("test_elements"), {-1}).arranged_as(Arrangement::bare).in_units("");
  if (!x.type.is_floating() && !wanted.type.is_floating() && promoted(x.type, wanted.type).is_floating())
    throw InputError("no type holds both these kinds of integers; convert one with astype");
  Array found = given.builder.constant(x.shape(), dtype::boolean, {c128{}});
  if (wanted.size() > most_comparisons) {
    const Array rising = sorted(wanted, 0);
    const Array places = searched(sliced(rising, 0, {0, rising.size() - 1}), x, false);
    found = apply(Function::equal, {x, taken(rising, places, 0)});
  } else {
    for (Index i = 0; i < wanted.size(); ++i)
      found = apply(Function::bitwise_or, {apply(Function::equal, {x, subscripted(wanted, i)}), found});
  }
  return given["invert"].is_true() ? logical_not(found) : found;
}

Object choose(const Given& given) {
  constexpr Index most_choices = 64;
  const Object& all = given["choices"];
  if (all.is_array() && all.array.rank() == 0) throw InputError("the choices must be a sequence");
  const Index count = all.is_array() ? all.array.extent(0) : std::ssize(all.sequence());
  if (count < 1 || count > most_choices) throw InputError("choose takes from 1 to 64 choices");
  const Array a = given.array("a");
  const Array numbers = checked_places(a.type.is_boolean() ? converted(a, dtype::int64) : a, count, false);
  Object conditions = Object::tuple({});
  Object choices = Object::tuple({});
  for (Index i = 0; i < count; ++i) {
    conditions.items.emplace_back(apply(Function::equal, {numbers, i}));
    choices.items.push_back(all.is_array() ? subscripted(all.array, i) : all.items[i]);
  }
  return called(given.builder, "select", {conditions, choices, choices.items[0]});
}

Object unpackbits(const Given& given) {
  const Array a = given["axis"].is_none() ? reshaped(given.array("a"), {-1}) : given.array("a");
  if (a.type != dtype::uint8 || a.rank() == 0) throw InputError("unpackbits takes an array of uint8");
  const int axis = axis_within(given["axis"].integer_if_given().value_or(0), a.rank());
  const bool is_big = one_of<bool>(given["bitorder"], {{"'big'", true}, {"'little'", false}});
  const Array places = ramp(given.builder, 8);
  const Array shifts = along_axis(converted(is_big ? 7 - places : places, a.type), axis + 1, a.rank() + 1);
  const Array bits =
      apply(Function::bitwise_and, {apply(Function::right_shift, {expanded(a, axis + 1), shifts}), 1});
  return reshaped(bits, shape_with(a, axis, 8 * a.extent(axis)));
}

}  // namespace

Chapter lookups_chapter() {
  return {
      "Lookups",
      {{"digitize(x, bins, right=False)", "The number of the bin that each element is in", digitize},
       {"isin(element, test_elements, assume_unique=False, invert=False, !kind=None)",
        "Whether each element is among the others", isin},
       {"choose(a, choices, !out=None, !mode='raise')", "For each number, the element of that choice",
        choose},
       {"unpackbits(a, axis=None, !count=None, bitorder='big')", "The eight bits of each byte", unpackbits}}};
}

}  // namespace crunch::language
