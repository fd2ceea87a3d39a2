#include "engine/language/array_manipulation.hpp"
#include "engine/language/bins.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/masks.hpp"
#include "engine/language/order.hpp"
#include "engine/language/searching.hpp"

namespace crunch::language {
namespace {

struct WantedOfUnique {
  bool index = false;
  bool inverse = false;
  bool counts = false;
  bool joins_nans = false;
};

/// The distinct values of a row in rising order, and how often each occurs.
struct Distinct {
  Array values;
  Array counts;
  /// Where each begins in the sorted row, if it was sorted.
  Array starts{};
};

/// Integers of a small range are counted, and so may be more than the memory holds.
std::optional<Distinct> distinct_by_counting(const Array& row) {
  constexpr Integer most_bins = 1 << 20;
  if (row.type.is_floating()) return std::nullopt;
  Integer least = least_of(row.type);
  Integer greatest = greatest_of(row.type);
  if (greatest - least >= most_bins) {
    const std::array<Number, 2> range = asked_range(row);
    least = range[0].whole;
    greatest = range[1].whole;
  }
  if (greatest - least >= most_bins) return std::nullopt;
  const auto origin = static_cast<Index>(least);
  const Array counts = Bins(converted(converted(row, dtype::int64) - origin, dtype::int32),
                            static_cast<Index>(greatest - least) + 1)
                           .counts();
  const Array occurs = apply(Function::less, {0, counts});
  return Distinct{converted(flat_hits(occurs) + origin, row.type), selected(counts, occurs)};
}

Distinct distinct_by_sorting(const Array& row, bool joins_nans) {
  Builder& builder = *row.builder;
  const Array rising = sorted(row, 0);
  const Array before = sliced(rising, 0, {0, row.size() - 1});
  Array differs = apply(Function::not_equal, {sliced(rising, 0, {1, row.size() - 1}), before});
  if (joins_nans && row.type.is_floating())
    differs = apply(Function::bitwise_and, {differs, logical_not(apply(Function::isnan, {before}))});
  const Array is_first = concatenated(builder, {builder.constant({1}, dtype::boolean, {{1, 0}}), differs}, 0);
  const Array starts = flat_hits(is_first);
  const Array ends = concatenated(builder,
                                  {sliced(starts, 0, {1, starts.size() - 1}),
                                   builder.filled({1}, dtype::int64, Number::of_integer(row.size()))},
                                  0);
  return {selected(rising, is_first), ends - starts, starts};
}

/// The values, and then what else is `wanted`, in the order of that.
std::vector<Object> unique(const Array& array, const WantedOfUnique& wanted) {
  if (array.is_complex()) throw InputError("complex numbers have no order; take abs or real first");
  const Array row = reshaped(array, {array.size()}).in_units("").arranged_as(Arrangement::bare);
  const Array none = array.builder->constant({0}, dtype::int64, {});
  const bool is_empty = row.size() == 0;
  const std::optional<Distinct> counted = is_empty       ? Distinct{row, none}
                                          : wanted.index ? std::nullopt
                                                         : distinct_by_counting(row);
  const Distinct distinct = counted ? *counted : distinct_by_sorting(row, wanted.joins_nans);
  std::vector<Object> results{distinct.values.in_units(array.units)};
  if (wanted.index)
    results.emplace_back(is_empty ? none : subscripted(sorting_places(row, 0), distinct.starts));
  if (wanted.inverse) {
    // NaNs that count as distinct can be told apart only by their places.
    const Array inverse =
        is_empty ? none
        : wanted.joins_nans || !row.type.is_floating()
            ? searched(distinct.values, row, false)
            : searched(distinct.starts, sorting_places(sorting_places(row, 0), 0), true) - 1;
    results.emplace_back(reshaped(inverse, array.shape()));
  }
  if (wanted.counts) results.emplace_back(distinct.counts);
  return results;
}

Object unique_as_asked(const Given& given) {
  const std::vector<Object> results =
      unique(given.array("ar"), {given["return_index"].is_true(), given["return_inverse"].is_true(),
                                 given["return_counts"].is_true(), given["equal_nan"].is_true()});
  return results.size() == 1 ? results[0] : Object::tuple(results);
}

/// The functions of the array API standard.
Definition unique_with(const std::string& name, const char* help, WantedOfUnique wanted,
                       const std::vector<std::string>& fields) {
  return {name + "(x)", help, [=](const Given& given) {
            const std::vector<Object> results = unique(given.array("x"), wanted);
            return fields.empty() ? results[0] : Object::named_tuple(fields, results);
          }};
}

}  // namespace

Chapter unique_chapter() {
  return {
      "Distinct values",
      {{"unique(ar, return_index=False, return_inverse=False, return_counts=False, !axis=None, "
        "equal_nan=True, sorted=True)",
        "The distinct values in rising order, and perhaps where each first occurs, which each element is, "
        "and their counts",
        unique_as_asked},
       unique_with("unique_values", "The distinct values. Each NaN is one", {}, {}),
       unique_with("unique_counts", "The same, with their counts", {.counts = true}, {"values", "counts"}),
       unique_with("unique_inverse", "The same, and which each element is", {.inverse = true},
                   {"values", "inverse_indices"}),
       unique_with("unique_all", "The same, with all that unique can give", {true, true, true},
                   {"values", "indices", "inverse_indices", "counts"})}};
}

}  // namespace crunch::language
