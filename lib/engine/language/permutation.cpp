#include "engine/language/permutation.hpp"

#include "engine/language/elementwise.hpp"
#include "engine/language/gathering.hpp"
#include "engine/language/order.hpp"
#include "engine/language/run_cutter.hpp"
#include "engine/language/searching.hpp"
#include "engine/language/streamed_gather.hpp"

namespace crunch::language {

Array listed(Builder& builder, std::vector<Index> integers) {
  return builder.call("integers", ops::make_listed(std::move(integers)), {})[0];
}

Array order_within_bands(const Array& keys, Index bound, Index band) {
  Builder& builder = *keys.builder;
  const Index length = keys.size();
  // Keys of four bytes are sorted twice as fast.
  const Array narrow =
      bound <= std::numeric_limits<std::int32_t>::max() ? converted(keys, dtype::int32) : keys;
  if (length <= band) return sorting_places(narrow, 0);
  // The last band is filled up with keys that stay at its end.
  const Index bands = ceil_div(length, band);
  const Array filled = padded(narrow, 0, 0, bands * band - length, graph::value_of_integer(bound));
  const Array places = sorting_places(reshaped(filled, {bands, band}), 1).arranged_as(Arrangement::bare);
  return sliced(reshaped(places + expanded(ramp(builder, bands) * band, 1), {-1}), 0, {0, length});
}

Array permuted_within_bands(const Array& array, int axis, const Array& order, Index band) {
  const Index length = order.size();
  std::vector<graph::Range> bands;
  for (Index first = 0; first < length; first += band)
    bands.push_back({first, std::min(band, length - first)});
  const auto runs = length > band ? std::make_shared<graph::Runs>(std::move(bands), Shape{length}) : nullptr;
  return gather_call(array, order, {.axis = axis, .source_runs = runs, .index_runs = runs});
}

Array joined_runs(const Array& array, int axis, const std::vector<graph::Range>& runs, Index band) {
  Builder& builder = *array.builder;
  RunCutter cutter({array.extent(axis)}, {.elements = band, .gap = 0, .rows = band});
  // Where each run ends in the result, and how much later its places are in the array.
  std::vector<Index> ends;
  std::vector<Index> shifts;
  for (const graph::Range& run : runs) {
    const Index start = ends.empty() ? 0 : ends.back();
    cutter.add({start, run.count}, run);
    ends.push_back(start + run.count);
    shifts.push_back(run.start - start);
  }
  const Array places = ramp(builder, ends.back());
  const Array numbers = searched(listed(builder, std::move(ends)), places, true);
  const Array shift = gather_call(listed(builder, std::move(shifts)), numbers, {});
  return gather_in_runs(array, places + shift, {.axis = axis}, cutter);
}

}  // namespace crunch::language
