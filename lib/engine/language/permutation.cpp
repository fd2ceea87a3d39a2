#include "engine/language/permutation.hpp"

#include <numeric>

#include "engine/language/run_cutter.hpp"
#include "engine/ops/indexing/gather.hpp"

namespace crunch::language {
namespace {

Array taken_in_runs(const Array& array, int axis, std::vector<Index> order,
                    const ops::RunsPointer& source_runs, const ops::RunsPointer& index_runs) {
  Builder& builder = *array.builder;
  const Array indices = listed(builder, std::move(order));
  const ops::GatherSettings settings{
      .axis = axis, .line = builder.line, .source_runs = source_runs, .index_runs = index_runs};
  return builder.call("gather",
                      ops::make_gather(builder.value_of(array), builder.value_of(indices), settings),
                      {array, indices})[0];
}

Array permuted_within_bands(const Array& array, int axis, std::vector<Index> order, Index band) {
  const auto length = std::ssize(order);
  std::vector<graph::Range> bands;
  for (Index first = 0; first < length; first += band)
    bands.push_back({first, std::min(band, length - first)});
  const auto runs = length > band ? std::make_shared<graph::Runs>(std::move(bands), Shape{length}) : nullptr;
  return taken_in_runs(array, axis, std::move(order), runs, runs);
}

/// For an `order` that consists of long runs.
Array permuted_in_runs(const Array& array, int axis, std::vector<Index> order, Index band) {
  const Shape shape{std::ssize(order)};
  RunCutter cutter(shape, {.elements = band, .gap = 0, .rows = band});
  for (Index i = 0; i < shape[0]; ++i) cutter.add(i, {order[i], 1});
  return taken_in_runs(array, axis, std::move(order), cutter.source_runs(),
                       std::make_shared<graph::Runs>(cutter.rows(), shape));
}

}  // namespace

Array listed(Builder& builder, std::vector<Index> integers) {
  return builder.call("integers", ops::make_listed(std::move(integers)), {})[0];
}

Array permuted(const Array& array, int axis, std::vector<Index> order, Index band) {
  const auto length = std::ssize(order);
  Index staying = 0;
  while (staying < length && order[staying] / band == staying / band) ++staying;
  if (staying == length) return permuted_within_bands(array, axis, std::move(order), band);

  std::vector<Index> sorting(length);
  std::vector<Index> collecting(length);
  // For each band of the source, how many of its places have been sorted.
  std::vector<Index> sorted(ceil_div(length, band));
  for (Index first = 0; first < length; first += band) {
    const Index end = std::min(first + band, length);
    std::vector<Index> next(sorted.size());
    for (Index i = first; i < end; ++i) ++next[order[i] / band];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), first);
    for (Index i = first; i < end; ++i) {
      const Index source = order[i] / band;
      const Index middle = source * band + sorted[source]++;
      sorting[middle] = order[i];
      order[i] = next[source]++;
      collecting[order[i]] = middle;
    }
  }
  const Array by_target = permuted_within_bands(array, axis, std::move(sorting), band);
  const Array collected = permuted_in_runs(by_target, axis, std::move(collecting), band);
  return permuted_within_bands(collected, axis, std::move(order), band);
}

}  // namespace crunch::language
