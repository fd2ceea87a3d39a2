#include "engine/language/masks.hpp"

#include <algorithm>
#include <numeric>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/permutation.hpp"
#include "engine/language/run_cutter.hpp"
#include "engine/ops/indexing/hits.hpp"

namespace crunch::language {
namespace {

/// The hits before each segment of `mask`, and then all of them.
std::vector<Index> ranks_of_segments(const Array& mask) {
  if (mask.size() == 0) return {0};
  Builder& builder = *mask.builder;
  std::vector<Index> ranks =
      asked_integers(builder.call("count_hits", ops::make_hit_counts(builder.value_of(mask)), {mask})[0]);
  ranks.push_back(0);
  std::exclusive_scan(ranks.begin(), ranks.end(), ranks.begin(), Index{0});
  return ranks;
}

/// With `skips`, long stretches without a hit belong to no place, and so are not read.
ops::HitRuns runs_of_hits(const Array& mask, const std::vector<Index>& ranks, Type type, bool skips) {
  const Index segments = std::ssize(ranks) - 1;
  const Index elements = run_bytes_within(mask.builder->room) / std::max<Index>(type.bytes(), 4);
  const ops::MaskCut cut(mask.shape());
  RunCutter cutter(mask.shape(), {.elements = elements, .gap = elements / 8, .rows = segments});
  // A GPU moves a segment faster than the host looks at one. So where none is skipped, they go many at a
  // time.
  const Index per_line = ceil_div(cut.line, cut.rows * cut.row);
  const Index most = skips ? 1 : std::max<Index>(elements / (cut.rows * cut.row), 1);
  for (Index first = 0, count = 0; first < segments; first += count) {
    count = std::min(most, per_line - first % per_line);
    if (!skips || ranks[first + 1] > ranks[first])
      cutter.add({first, count}, cut.run_of(first).around(cut.run_of(first + count - 1)));
  }
  std::vector<graph::Range> own_ranks;
  std::vector<graph::Range> hits;
  for (const auto& [first, count] : cutter.rows()) {
    own_ranks.push_back({first, count + 1});
    hits.push_back({ranks[first], ranks[first + count] - ranks[first]});
  }
  return {cutter.source_runs(), std::make_shared<graph::Runs>(std::move(own_ranks), Shape{segments + 1}),
          std::make_shared<graph::Runs>(std::move(hits), Shape{ranks.back()})};
}

/// `more` are the operands that the `use` takes beside the mask.
Array call_for_hits(ops::HitUse use, const Array& mask, const std::vector<Array>& more) {
  Builder& builder = *mask.builder;
  const Type type = more.empty() ? dtype::int64 : more[0].type;
  std::vector<Index> ranks = ranks_of_segments(mask);
  if (ranks.back() == 0) return builder.constant({0}, type, {});
  const bool skips = use != ops::HitUse::place && !is_at_hand(more.empty() ? mask : more[0]);
  const ops::HitRuns runs = runs_of_hits(mask, ranks, type, skips);
  std::vector<Array> operands{mask, listed(builder, std::move(ranks))};
  operands.insert(operands.end(), more.begin(), more.end());
  return builder.call("mask", ops::make_hits(use, type, runs), operands)[0];
}

}  // namespace

Index hit_count(const Array& mask) { return ranks_of_segments(mask).back(); }

Array flat_hits(const Array& mask) {
  // If the mask is kept from the counting, nothing else is read again. A large one is computed ahead of that,
  // since one pass for both may need too large a slab, and two would each compute all that is behind it.
  constexpr Index large = 1 << 24;
  expect_use_of(mask);
  if (mask.size() >= large && mask.size() <= mask.builder->room && !is_at_hand(mask)) keep_now(mask);
  return call_for_hits(ops::HitUse::list, mask, {});
}

Array selected(const Array& array, const Array& mask) {
  return call_for_hits(ops::HitUse::select, mask, {array}).in_units(array.units);
}

Array placed(const Array& array, const Array& mask, const Array& values) {
  if (values.size() == 0) return array;
  return unflattened(call_for_hits(ops::HitUse::place, mask, {array, values}), array.shape());
}

std::vector<Array> unravelled(const Array& places, const Shape& shape) {
  const Shape strides = dense_strides(shape);
  std::vector<Array> coordinates;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Array rows = strides[axis] > 1 ? apply(Function::floor_divide, {places, strides[axis]}) : places;
    coordinates.push_back(axis == 0 ? rows
                                    : apply(Function::remainder, {rows, std::max<Index>(shape[axis], 1)}));
  }
  return coordinates;
}

Array unflattened(const Array& flat, const Shape& extents, int axis) {
  // A reshape yields whole rows, so a few very long ones are stacked instead.
  constexpr Index most_rows = 1024;
  Shape shape = flat.shape();
  shape.insert(shape.erase(shape.begin() + axis), extents.begin(), extents.end());
  if (extents.size() < 2 || extents[0] > most_rows || flat.size() == 0 ||
      element_count({shape.begin() + axis + 1, shape.end()}) * flat.type.bytes() <= flat.builder->room / 4)
    return reshaped(flat, shape);
  const Index row = flat.extent(axis) / extents[0];
  std::vector<Object> rows;
  for (Index i = 0; i < extents[0]; ++i)
    rows.emplace_back(
        unflattened(sliced(flat, axis, {i * row, row}), {extents.begin() + 1, extents.end()}, axis));
  return stacked(*flat.builder, rows, axis);
}

}  // namespace crunch::language
