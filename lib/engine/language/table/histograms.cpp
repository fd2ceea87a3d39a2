#include <fmt/core.h>

#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/asking.hpp"
#include "engine/language/bins.hpp"
#include "engine/language/constant_arithmetic.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/masks.hpp"
#include "engine/language/reductions.hpp"
#include "engine/ops/indexing/hits.hpp"

namespace crunch::language {
namespace {

/// Sums in double precision, in the type of the program's own arrays unless their `terms` were double too.
Array in_precision_of(const Array& terms, const Array& sums) {
  return converted(sums, {terms.type.is_double || terms.builder->made_type().is_double, sums.is_complex()});
}

/// `bincount(x, frame[mask])` would have to keep the pixels of each frame between two passes. If the mask
/// picks many, the bins go to the places of their pixels instead, once for all frames, and the others get no
/// bin.
std::optional<Array> sums_in_place(const Array& x, const Array& weights, Index count) {
  Builder& builder = *x.builder;
  const graph::Graph& graph = builder.graph();
  const std::optional<graph::CallId> call = graph.origin(weights.base);
  if (!call || !builder.is_whole(weights) ||
      ops::hit_use_of(*graph.calls()[*call].node) != ops::HitUse::select)
    return std::nullopt;
  const auto operand = [&](int number) {
    const graph::ValueId id = graph.calls()[*call].operands[number];
    return Array{&builder, id, ops::View::of_all(graph.value(id).shape), graph.value(id).type};
  };
  const Array mask = operand(0);
  const Array frame = operand(2);
  if (4 * x.size() < mask.size()) return std::nullopt;
  const Array numbers = placed(builder.filled(mask.shape(), dtype::int32, Number::of_integer(-1)), mask,
                               converted(x, dtype::int32));
  return Bins(reshaped(numbers, {-1}), count).sums(reshaped(frame, {-1}));
}

Object bincount(const Given& given) {
  const Array x = given.array("x");
  if (x.rank() != 1 || x.type.is_floating())
    throw InputError("bincount takes one axis of integers, not " + given["x"].describe());
  Index count = given["minlength"].integer();
  if (count < 0) throw InputError("minlength must not be negative");
  if (x.size() > 0) {
    const auto [least, greatest] = asked_range(x);
    if (least.whole < 0 || greatest.whole >= Index{1} << 48)
      throw InputError(
          fmt::format("bincount has no bin {}", Object(least.whole < 0 ? least : greatest).describe()));
    count = std::max(count, static_cast<Index>(greatest.whole) + 1);
  }
  const Bins bins(x, count);
  if (given["weights"].is_none()) return bins.counts();
  const Array weights = given.array("weights");
  if (weights.is_complex() || weights.rank() == 0 || weights.extent(-1) != x.size()) {
    throw InputError(fmt::format("the weights must be real, with a last axis of {}, and not {}", x.size(),
                                 given["weights"].describe()));
  }
  // NumPy's sums of no weights at all are integers.
  if (x.size() == 0) return converted(bins.sums(weights), dtype::int64);
  const std::optional<Array> sums = sums_in_place(x, weights, count);
  return in_precision_of(weights, sums ? *sums : bins.sums(weights)).in_units(weights.units);
}

/// NumPy's `linspace`, which computes in `R`.
template <class R>
graph::Values evenly_spaced(R first, R last, Index bins) {
  if (first == last) {
    first -= R{0.5};
    last += R{0.5};
  }
  const R step = (last - first) / static_cast<R>(bins);
  graph::Values edges;
  for (Index i = 0; i < bins; ++i) edges.push_back({static_cast<R>(i) * step + first, 0});
  edges.push_back({last, 0});
  return edges;
}

std::array<Number, 2> outer_edges(const Array& a, const Object& range) {
  if (range.is_none())
    return a.size() == 0 ? std::array{Number::of_integer(0), Number::of_integer(1)} : asked_range(a);
  if (range.is_array() ? range.array.shape() != Shape{2} : range.sequence().size() != 2)
    throw InputError("range must be two numbers, not " + range.describe());
  const auto end = [&](int i) {
    return asked_number(range.is_array() ? subscripted(range.array, i) : range.items[i]);
  };
  return {end(0), end(1)};
}

struct Edges {
  /// What `histogram` returns.
  Array array;
  graph::Values values;
};

Edges even_edges(const Array& a, Index bins, const Object& range) {
  constexpr Index most_bins = 1 << 24;
  if (bins < 1 || bins > most_bins)
    throw InputError(fmt::format("a histogram has from 1 to 2^24 bins, not {}", bins));
  const auto [first, last] = outer_edges(a, range);
  const double low = Object(first).real();
  const double high = Object(last).real();
  if (!std::isfinite(low) || !std::isfinite(high) || low > high)
    throw InputError(fmt::format("the range from {} to {} must be finite, and must not fall", low, high));
  Builder& builder = *a.builder;
  // The edges of integers are double, since single precision might leave their greatest value out.
  Type type = common_type(builder, {a, first, last});
  if (!a.type.is_floating() && (!type.is_floating() || !builder.made_type().is_double)) type = dtype::float64;
  graph::Values values = common_type(builder, {first, last}) == dtype::float32
                             ? evenly_spaced(static_cast<float>(low), static_cast<float>(high), bins)
                             : evenly_spaced(low, high, bins);
  for (c128& edge : values) edge = as_scalar(Object(edge.re).number, type).value;
  if (std::ranges::adjacent_find(values, [](c128 one, c128 next) { return !(one.re < next.re); }) !=
      values.end())
    throw InputError(
        fmt::format("{} has no {} distinct bins from {} to {}", numpy_name(type), bins, low, high));
  return {builder.constant({bins + 1}, type, values), values};
}

Edges given_edges(Builder& builder, const Object& bins) {
  const Array array = builder.array_of(bins);
  if (array.rank() != 1 || array.size() < 2 || array.is_complex())
    throw InputError("bins must be a number, or one axis of two or more real edges, and not " +
                     bins.describe());
  const graph::Values values = asked_values(array);
  if (std::ranges::adjacent_find(values, [](c128 one, c128 next) { return !(one.re <= next.re); }) !=
      values.end())
    throw InputError("the edges of the bins must not fall");
  if (array.type.is_integer() && std::max(-values.front().re, values.back().re) >= 0x1p53)
    throw InputError("integer edges must be below 2^53");
  return {array, values};
}

Edges edges_of(const Array& a, const Given& given) {
  const Object& bins = given["bins"];
  if (a.is_complex()) throw InputError("complex numbers have no order; take abs or real first");
  if (bins.sort == Object::Sort::text)
    throw InputError("bins must be a number or the edges; " + bins.describe() + " is not supported");
  if (!given["weights"].is_none() && given.array("weights").shape() != a.shape())
    throw InputError("the weights must have the array's shape, " + to_string(a.shape()));
  const bool is_count = bins.is_number() || (bins.is_array() && bins.array.rank() == 0);
  return is_count ? even_edges(a, bins.integer(), given["range"]) : given_edges(given.builder, bins);
}

Object histogram(const Given& given) {
  const Array a = given.array("a");
  const Edges edges = edges_of(a, given);
  const Index count = edges.array.size() - 1;
  const bool is_single =
      casts_safely(a.type, dtype::float32) && casts_safely(edges.array.type, dtype::float32);
  const Type type = is_single ? dtype::float32 : dtype::float64;
  const Bins bins(converted(reshaped(a, {a.size()}), type), edges.values);
  Array totals;
  if (given["weights"].is_none()) {
    totals = bins.counts();
  } else {
    const Array weights = reshaped(given.array("weights"), {a.size()});
    const Array sums = weights.type.is_floating() ? bins.sums(weights) : bins.whole_sums(weights);
    totals = converted(sums, weights.type.is_floating() ? weights.type
                                                        : arithmetic_type(given.builder, weights.type))
                 .in_units(weights.units);
  }
  if (!given["density"].is_none() && given["density"].is_true()) {
    const Array all = converted(totals, {true, totals.is_complex()}).in_units("");
    const Array ends = edges.array.type.is_floating() ? edges.array : converted(edges.array, dtype::float64);
    const Array widths = sliced(ends, 0, {1, count}).arranged_as(Arrangement::bare) -
                         sliced(ends, 0, {0, count}).arranged_as(Arrangement::bare);
    totals = in_precision_of(a, all / converted(widths, dtype::float64).in_units("") / sum(all, {{0}}));
  }
  return Object::tuple({totals, edges.array.in_units(a.units)});
}

}  // namespace

Chapter histograms_chapter() {
  using G = const Given&;
  return {
      "Bins",
      {{"bincount(x, weights=None, minlength=0)",
        "How often each integer occurs, or the sum of its weights. Earlier axes of the weights are a batch",
        bincount},
       {"histogram(a, bins=10, range=None, density=None, weights=None)",
        "The counts or the sums in each bin, and the edges", histogram},
       {"histogram_bin_edges(a, bins=10, range=None, weights=None)", "Only the edges",
        [](G given) { return edges_of(given.array("a"), given).array.in_units(given.array("a").units); }},
       {"add.at(a, indices, b)",
        "As a statement: adds b to a[indices], once for each time that an index occurs",
        [](G given) { return added_at(given.array("a"), given["indices"], given["b"]); }}}};
}

}  // namespace crunch::language
