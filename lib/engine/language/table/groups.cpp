// Sums and counts of groups: by several coordinates, by labels, and by stretches of an axis.

#include <algorithm>
#include <cmath>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/asking.hpp"
#include "engine/language/bins.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/gathering.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/scans.hpp"
#include "engine/language/searching.hpp"

namespace crunch::language {
namespace {

Array bare(const Array& array) { return array.arranged_as(Arrangement::bare).in_units(""); }

Array in_double(const Array& array) {
  if (array.is_complex()) throw InputError("real numbers are needed here");
  return converted(bare(array), dtype::float64);
}

/// The items of a tuple, or the layers of an array.
std::vector<Object> layers_of(const Object& object) {
  if (!object.is_array()) return object.sequence();
  if (object.array.rank() == 0) throw InputError("a sequence is needed here, not " + object.describe());
  std::vector<Object> layers;
  for (Index i = 0; i < object.array.extent(0); ++i) layers.emplace_back(subscripted(object.array, i));
  return layers;
}

bool is_single_number(const Object& object) {
  return object.is_number() || (object.is_array() && object.array.rank() == 0);
}

/// Unlike those of `histogram`, these edges have the precision of a given `range`, and not that of `x`.
Array edges_along(const Array& x, const Object& bins, const Object& range) {
  Builder& builder = *x.builder;
  if (range.is_none()) return called(builder, "histogram_bin_edges", {x, bins}).array;
  const Type type =
      common_type(builder, layers_of(range)) == dtype::float32 ? dtype::float32 : dtype::float64;
  return called(builder, "histogram_bin_edges", {converted(x, type), bins, range}).array;
}

/// The histogram of points with these `coordinates`, and then the edges along each axis.
std::vector<Object> counted_in_cells(const Given& given, const std::vector<Object>& coordinates,
                                     const Object& bins) {
  constexpr Index most_cells = 1 << 30;
  Builder& builder = given.builder;
  const auto for_each_axis = [&](const Object& all) {
    const std::vector<Object> each =
        all.is_none() || is_single_number(all) ? std::vector(coordinates.size(), all) : layers_of(all);
    if (each.size() != coordinates.size()) throw InputError(all.describe() + " is not one for each axis");
    return each;
  };
  const std::vector<Object> each_bins = for_each_axis(bins);
  const std::vector<Object> ranges = for_each_axis(given["range"]);
  const Type type = common_type(builder, coordinates);
  std::vector<Object> results(1);
  Shape shape;
  Object cell = 0;
  Object is_inside = Object::truth(true);
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    const Array x = converted(bare(coordinates[axis].array), type);
    if (x.rank() != 1 || x.shape() != coordinates[0].array.shape())
      throw InputError("the coordinates must be rows of one length");
    const Array edges = results.emplace_back(edges_along(x, each_bins[axis], ranges[axis])).array;
    const Index count = shape.emplace_back(edges.size() - 1);
    // The last bin has both its edges.
    const Array bin = searched(sliced(edges, 0, {0, count}), x, true) - 1;
    const Array is_within =
        apply(Function::bitwise_and, {apply(Function::less_equal, {0, bin}),
                                      apply(Function::less_equal, {x, bare(subscripted(edges, -1))})});
    is_inside = apply(Function::bitwise_and, {is_within, is_inside});
    cell = operate(builder, "*", cell, count) + bin;
  }
  if (saturated_product(shape) > most_cells) throw InputError("a histogram has at most 2^30 cells");
  const Bins cells(converted(where(is_inside.array, cell, -1), dtype::int32), element_count(shape));
  const bool has_weights = !given["weights"].is_none();
  if (has_weights &&
      (given.array("weights").shape() != cell.array.shape() || given.array("weights").is_complex()))
    throw InputError("the weights must be real, with one for each point");
  const Array flat = in_double(has_weights ? cells.sums(bare(given.array("weights"))) : cells.counts());
  Array totals = reshaped(flat, shape);
  if (!given["density"].is_none() && given["density"].is_true()) {
    for (int axis = 0; axis < totals.rank(); ++axis)
      totals =
          totals / along_axis(bare(called(builder, "diff", {results[axis + 1]}).array), axis, totals.rank());
    totals = totals / sum(flat, {{0}});
  }
  results[0] = totals;
  return results;
}

Object histogram2d(const Given& given) {
  const Object& bins = given["bins"];
  const bool has_pair =
      is_single_number(bins) || (bins.is_array() ? bins.array.extent(0) : std::ssize(bins.sequence())) == 2;
  return Object::tuple(counted_in_cells(given, {given.array("x"), given.array("y")},
                                        has_pair ? bins : Object::tuple({bins, bins})));
}

Object histogramdd(const Given& given) {
  constexpr Index most_axes = 32;
  Object sample = given["sample"];
  if (sample.is_array())
    sample = sample.array.rank() == 1 ? expanded(sample.array, 0) : transposed(sample.array, {1, 0});
  const Index axes = sample.is_array() ? sample.array.extent(0) : std::ssize(sample.sequence());
  if (axes < 1 || axes > most_axes) throw InputError("the points must have from 1 to 32 coordinates");
  std::vector<Object> coordinates = layers_of(sample);
  for (Object& row : coordinates) row = given.builder.array_of(row);
  const std::vector<Object> results = counted_in_cells(given, coordinates, given["bins"]);
  Object edges = Object::tuple({results.begin() + 1, results.end()});
  edges.is_list = true;
  return Object::tuple({results[0], edges});
}

/// The "count", "sum", "mean" or "std" of each group, in double precision. `values` has the terms
/// along its last axis, and `numbers` the group of each.
Array of_groups(const std::string& statistic, const Array& values, const Array& numbers, Index count) {
  if (values.is_complex()) throw InputError("real numbers are needed here");
  const Bins bins(numbers, count);
  const Array counts = in_double(bins.counts());
  if (statistic == "count") return broadcast_to(counts, shape_with(values, values.rank() - 1, count));
  const Array sums = bins.sums(bare(values));
  if (statistic == "sum") return sums;
  if (statistic == "mean") return sums / counts;
  const Array own = apply(Function::minimum, {apply(Function::maximum, {numbers, 0}), count - 1});
  const Array deviations = bare(values) - taken(sums / counts, own, values.rank() - 1);
  return apply(Function::sqrt, {bins.sums(deviations * deviations) / counts});
}

Object binned_statistic(const Given& given) {
  Builder& builder = given.builder;
  const Array x = bare(given.array("x"));
  const Array values = given.array("values");
  const auto statistic = one_of<std::string>(
      given["statistic"], {{"'mean'", "mean"}, {"'sum'", "sum"}, {"'count'", "count"}, {"'std'", "std"}});
  if (x.rank() != 1 || values.rank() < 1 || values.rank() > 2 || values.extent(-1) != x.size())
    throw InputError("x must be one row, and the values one or more rows of that length");
  // SciPy refuses a NaN if it has to make the bins.
  if (is_single_number(given["bins"]) && !given["range"].is_none())
    std::ignore = edges_along(in_double(x), 1, {});
  const Array edges =
      converted(edges_along(in_double(x), given["bins"], given["range"]), as_floating(x).type);
  const Index count = edges.size() - 1;
  const double narrowest =
      asked_values(reduced(ops::Reduction::min, called(builder, "diff", {edges}).array, {{0}}))[0].re;
  if (!(narrowest > 0)) throw InputError("the edges of the bins must rise");
  // SciPy takes what is within six digits of the last edge to lie on it.
  const auto rounded = [&](const Array& array) {
    return called(builder, "round", {array, static_cast<Index>(-std::log10(narrowest)) + 6});
  };
  const Array last = subscripted(edges, -1);
  const Array is_on_edge =
      apply(Function::bitwise_and,
            {apply(Function::less_equal, {last, x}), apply(Function::equal, {rounded(x), rounded(last)})});
  const Array numbers = searched(edges, x, true) - is_on_edge;
  return Object::named_tuple({"statistic", "bin_edges", "binnumber"},
                             {of_groups(statistic, values, numbers - 1, count), edges, numbers});
}

Definition of_labels(const std::string& name, const char* help, const std::string& statistic) {
  return {name + "(input, labels=None, index=None)", help, [=](const Given& given) {
            constexpr Index most_labels = 1 << 24;
            if (given["labels"].is_none() || given["index"].is_none() || is_single_number(given["index"]))
              throw InputError(name + " takes labels, and an array of those that are wanted");
            const Array input = given.array("input");
            const Array labels = broadcast_to(bare(given.array("labels")), input.shape());
            const Array index = as_indices(given.array("index"));
            if (!labels.type.is_integer() || index.size() == 0)
              throw InputError("the labels must be integers");
            const auto [least, greatest] = asked_range(index);
            if (least.whole < 0 || greatest.whole >= most_labels)
              throw InputError("the labels must be from 0 to 2^24");
            const Array numbers = converted(reshaped(labels, {-1}), dtype::int64);
            return taken(
                of_groups(statistic, reshaped(input, {-1}), numbers, static_cast<Index>(greatest.whole) + 1),
                index, 0);
          }};
}

Object center_of_mass(const Given& given) {
  const Array input = in_double(given.array("input"));
  Object centre = Object::tuple({});
  for (int axis = 0; axis < input.rank(); ++axis) {
    Over others = over_given(input, {}, Object::truth(false));
    std::erase(others.axes, axis);
    const Array masses = sum(input, others);
    centre.items.emplace_back(sum(masses * real_ramp(given.builder, masses.size()), {{0}}) /
                              sum(masses, {{0}}));
  }
  return centre;
}

/// The stretches of an `axis` from each of the rising `starts` to the next, and from the last to its end.
struct Stretches {
  Array array;
  int axis;
  std::vector<Index> starts;

  /// If all but the last are equally long, they are the rows of a reshape.
  [[nodiscard]] std::optional<Array> reduced_as_rows(ops::Reduction reduction) const {
    const Index length = starts.size() > 1 ? starts[1] - starts[0] : 1;
    if (std::ranges::adjacent_find(starts, [&](Index a, Index b) { return b - a != length; }) != starts.end())
      return std::nullopt;
    const Index rest = array.extent(axis) - starts.back();
    const Index rows = std::ssize(starts) - (rest == length ? 0 : 1);
    Shape shape = shape_with(array, axis, length);
    shape.insert(shape.begin() + axis, rows);
    const Array even =
        reduced(reduction, reshaped(sliced(array, axis, {starts[0], rows * length}), shape), {{axis + 1}});
    if (rest == length) return even;
    const Array last = reduced(reduction, sliced(array, axis, {starts.back(), rest}), {{axis}, true});
    return concatenated(*array.builder, {even, last}, axis);
  }

  /// Each is gathered at the length of the longest, unless that would take many times their elements.
  [[nodiscard]] std::optional<Array> reduced_when_padded(ops::Reduction reduction,
                                                         const Array& firsts) const {
    Index longest = array.extent(axis) - starts.back();
    for (std::size_t i = 1; i < starts.size(); ++i) longest = std::max(longest, starts[i] - starts[i - 1]);
    if (longest * std::ssize(starts) > 16 * array.extent(axis)) return std::nullopt;
    const Array ends = padded(sliced(firsts, 0, {1, firsts.size() - 1}), 0, 0, 1,
                              graph::value_of_integer(array.extent(axis)));
    const Array places = expanded(firsts, 1) + ramp(*array.builder, longest);
    const Array last = expanded(ends - 1, 1);
    const Array terms = taken(array, apply(Function::minimum, {places, last}), axis);
    const Array is_own = along_axis(apply(Function::less_equal, {places, last}), axis + 1, terms.rank());
    return reduced(reduction,
                   reduction == ops::Reduction::sum ? where(is_own, terms, Object::truth(false)) : terms,
                   {{axis + 1}});
  }

  [[nodiscard]] Array summed_by_bins(const Array& firsts) const {
    const Bins bins(searched(firsts, ramp(*array.builder, array.extent(axis)), true) - 1, firsts.size());
    const Array terms = moved_axes(array, {axis}, {-1});
    const Type type = array.type.is_floating()   ? array.type
                      : array.type.is_unsigned() ? dtype::uint64
                                                 : dtype::int64;
    return moved_axes(converted(type.is_floating() ? bins.sums(terms) : bins.whole_sums(terms), type), {-1},
                      {axis});
  }
};

Definition of_stretches(const std::string& name, const char* help, ops::Reduction reduction) {
  return {name + ".reduceat(array, indices, axis=0, !dtype=None, !out=None)", help, [=](const Given& given) {
            constexpr Index most_bins = 1 << 12;
            const Array array = given.array("array").arranged_as(Arrangement::bare);
            const Array firsts = converted(bare(as_indices(given.array("indices"))), dtype::int64);
            if (firsts.rank() != 1 || firsts.size() == 0) throw InputError("the indices must be one row");
            const Stretches all{array, axis_within(given["axis"].integer(), array.rank()),
                                asked_integers(firsts)};
            if (all.starts[0] < 0 || all.starts.back() >= array.extent(all.axis) ||
                std::ranges::adjacent_find(all.starts, std::greater_equal()) != all.starts.end())
              throw InputError("the indices must rise, and lie within the axis");
            const bool is_sum = reduction == ops::Reduction::sum;
            std::optional<Array> result = all.reduced_as_rows(reduction);
            if (!result && (!is_sum || firsts.size() > most_bins))
              result = all.reduced_when_padded(reduction, firsts);
            if (!result && !is_sum)
              throw InputError("one stretch is over 16 times as long as they are on average");
            return result ? *result : all.summed_by_bins(firsts);
          }};
}

}  // namespace

Chapter groups_chapter() {
  using enum ops::Reduction;
  return {"Groups",
          {{"histogram2d(x, y, bins=10, range=None, density=None, weights=None)",
            "The counts or the sums in each cell of a plane, and the edges along both axes", histogram2d},
           {"histogramdd(sample, bins=10, range=None, density=None, weights=None)",
            "The same for any number of axes", histogramdd},
           {"scipy.stats.binned_statistic(x, values, statistic='mean', bins=10, range=None)",
            "The 'mean', 'sum', 'count' or 'std' of the values in each bin of x", binned_statistic},
           of_stretches("add", "The sums from each of the rising indices to the next", ops::Reduction::sum),
           of_stretches("maximum", "The greatest values there", max),
           of_stretches("minimum", "The least values there", min),
           of_labels("sum_labels", "The sum of the elements with each label of index", "sum"),
           of_labels("scipy.ndimage.sum", "The same", "sum"),
           of_labels("scipy.ndimage.mean", "Their mean", "mean"),
           {"center_of_mass(input, !labels=None, !index=None)", "The mean place, weighted by the elements",
            center_of_mass}}};
}

}  // namespace crunch::language
