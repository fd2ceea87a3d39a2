#include "engine/language/streamed_gather.hpp"

#include <algorithm>
#include <array>

#include "engine/language/gathering.hpp"
#include "engine/language/masks.hpp"
#include "engine/language/permutation.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/run_cutter.hpp"

namespace crunch::language {
namespace {

using graph::Range;

/// Reading so much takes about as long as a further slab does, and as a further call of the system within
/// one.
constexpr Index bytes_worth_a_slab = 128 << 10;
constexpr Index bytes_worth_a_read = 4 << 10;

Array gather_call(const Array& source, const Array& indices, const ops::GatherSettings& settings) {
  Builder& builder = *source.builder;
  return builder
      .call("gather", ops::make_gather(builder.value_of(source), builder.value_of(indices), settings),
            {source, indices})[0]
      .in_units(source.units);
}

/// The runs of the source that the rows of some places need, read piece by piece.
class NeededRuns {
 public:
  NeededRuns(const Array& places, Index window) : ends_(places), rows_(places.extent(0)), window_(window) {
    if (places.rank() == 1) return;
    ends_ = stacked(
        *places.builder,
        {reduced(ops::Reduction::min, places, {{1}}), reduced(ops::Reduction::max, places, {{1}})}, 1);
  }

  [[nodiscard]] Index rows() const { return rows_; }

  /// Calls `visit(row, run)` for each of some rows, until that returns false.
  template <class Visit>
  bool visit_all(Range rows, const Visit& visit) const {
    constexpr Index piece = 1 << 16;
    const Index per_row = ends_.rank();
    for (Index first = rows.start, end = rows.start + rows.count; first < end; first += piece) {
      const Index count = std::min(piece, end - first);
      const std::vector<Index> ends = asked_integers(ends_, first * per_row, count * per_row);
      for (Index i = 0; i < count; ++i) {
        const Index least = ends[i * per_row];
        if (!visit(first + i, Range{least, ends[(i + 1) * per_row - 1] + window_ - least})) return false;
      }
    }
    return true;
  }

 private:
  /// One place for each row, or its least and its greatest.
  Array ends_;
  Index rows_;
  Index window_;
};

class StreamedGather {
 public:
  StreamedGather(Array source, ops::GatherSettings settings)
      : builder_(*source.builder), source_(std::move(source)), settings_(std::move(settings)) {
    const auto first = source_.shape().begin() + settings_.axis;
    indexed_.assign(first, first + settings_.axes);
    outer_ = element_count({source_.shape().begin(), first});
    place_bytes_ = element_count({first + settings_.axes, source_.shape().end()}) * source_.type.bytes();
  }

  [[nodiscard]] bool is_worthwhile(const Array& indices) const {
    constexpr Index small_bytes = 16 << 20;
    const Index length = element_count(indexed_);
    const Index bytes = length * place_bytes_;
    if (bytes <= std::min(2 * bytes_worth_a_slab, builder_.room)) return false;
    if (is_at_hand(source_)) return bytes / 3 > builder_.room;
    return bytes > builder_.room || (bytes * outer_ > small_bytes && 8 * indices.size() * window() < length);
  }

  /// Whether slabs should cut the axes after the indexed ones.
  [[nodiscard]] bool cuts_rows() const {
    return place_bytes_ > (is_at_hand(source_) ? builder_.room / 16 : 4 * bytes_worth_a_read);
  }

  [[nodiscard]] Array of(const Array& indices) const {
    const Array places = checked_places(indices, element_count(indexed_) - window() + 1);
    std::optional<Array> result;
    if (places.rank() > 1) result = of_rows(reshaped(places, {-1, places.extent(-1)}));
    if (!result) result = of_rows(reshaped(places, {-1}));
    Shape shape(source_.shape().begin(), source_.shape().begin() + settings_.axis);
    shape.insert(shape.end(), indices.shape().begin(), indices.shape().end());
    if (settings_.window) shape.push_back(window());
    shape.insert(shape.end(), source_.shape().begin() + settings_.axis + settings_.axes,
                 source_.shape().end());
    return (result->rank() == 1 ? unflattened(*result, shape) : reshaped(*result, shape))
        .in_units(source_.units);
  }

 private:
  [[nodiscard]] Index window() const { return settings_.window.value_or(1); }

  /// The places that a slab should have. The other axes can be cut, but only while its reads stay long.
  [[nodiscard]] Index places_in_a_slab() const {
    const Index bytes = run_bytes_within(builder_.room);
    return std::max(
        {bytes / (outer_ * place_bytes_), std::min(bytes, 4 * bytes_worth_a_read) / place_bytes_, window()});
  }

  [[nodiscard]] RunCutter cutter_for(Index row_length) const {
    const Index rows =
        std::min(places_in_a_slab() / window(), run_bytes_within(builder_.room) / 8) / row_length;
    return {indexed_,
            {.elements = std::max(places_in_a_slab(), 2 * row_length * window()),
             .gap = (bytes_worth_a_slab / outer_ + bytes_worth_a_read) / place_bytes_,
             .rows = std::max<Index>(rows, 1)}};
  }

  [[nodiscard]] static Array in_runs(const Array& source, const Array& places, ops::GatherSettings settings,
                                     const RunCutter& cutter) {
    settings.source_runs = cutter.source_runs();
    settings.index_runs = std::make_shared<graph::Runs>(cutter.rows(), Shape{places.extent(0)});
    return gather_call(source, places, settings);
  }

  /// Nothing if `places` has two axes, and one of its rows reaches too far for a slab.
  [[nodiscard]] std::optional<Array> of_rows(const Array& places) const {
    const Index row_length = places.size() / places.extent(0);
    const Index farthest =
        std::max(2 * places_in_a_slab(), std::min(2 * row_length * window(), builder_.room / place_bytes_));
    if (row_length > 1 && row_length > builder_.room / 16) return std::nullopt;
    const NeededRuns runs(places, window());
    // Beyond so many, the slabs would take longer than their bytes.
    const Index most_slabs = 256 + places.size() * window() * place_bytes_ / bytes_worth_a_slab * outer_;
    RunCutter cutter = cutter_for(row_length);
    bool has_turned_back = false;
    bool is_scattered = false;
    Index last_start = 0;
    const bool are_near = runs.visit_all({0, runs.rows()}, [&](Index row, Range run) {
      has_turned_back |= run.start < std::exchange(last_start, run.start);
      is_scattered = has_turned_back && std::ssize(cutter.rows()) > most_slabs;
      if (!is_scattered) cutter.add(row, run);
      return row_length == 1 || graph::boxed(run, indexed_).count <= farthest;
    });
    if (!are_near) return std::nullopt;
    return is_scattered ? in_order_of_places(places, runs) : in_runs(source_, places, settings_, cutter);
  }

  /// How many rows to sort together. A `band` at a time spares the two further passes that `permuted` would
  /// make over the result, but each band goes through the source.
  [[nodiscard]] Index rows_to_sort(Index rows, Index row_bytes, Index band) const {
    // The result is written and read twice more, and writing is the slower. Narrow rows would be outweighed
    // by the tables of those passes.
    constexpr double passes_of_permuting = 8;
    constexpr Index least_row_bytes = 32;
    const auto bytes_read_for = [&](Index count) {
      return std::min(static_cast<double>(element_count(indexed_) * place_bytes_),
                      static_cast<double>(count) * static_cast<double>(row_bytes + bytes_worth_a_slab));
    };
    const double in_bands = static_cast<double>(ceil_div(rows, band)) * bytes_read_for(band);
    const double at_once = bytes_read_for(rows) + passes_of_permuting * static_cast<double>(rows * row_bytes);
    return row_bytes >= least_row_bytes && at_once < in_bands ? rows : band;
  }

  [[nodiscard]] Array in_order_of_places(const Array& places, const NeededRuns& runs) const {
    const Index rows = runs.rows();
    const Index row_length = places.size() / rows;
    const Index row_bytes = row_length * std::max<Index>(window() * place_bytes_, sizeof(Index));
    const Index band = std::max<Index>(builder_.room / std::max<Index>(row_bytes, 16), 1);
    const Index together = rows_to_sort(rows, row_bytes, band);
    RunCutter cutter = cutter_for(row_length);
    // For each sorted row its one place, or else its number among the given rows; and the reverse.
    std::vector<Index> sorted_rows(rows);
    std::vector<Index> ranks(rows);
    for (Index first = 0; first < rows; first += together) {
      std::vector<std::array<Index, 3>> sorted;
      runs.visit_all({first, std::min(together, rows - first)}, [&](Index row, Range run) {
        sorted.push_back({run.start, row, run.count});
        return true;
      });
      std::ranges::sort(sorted, {}, [](const auto& one) { return one[0]; });
      for (Index rank = first; const auto& [start, row, count] : sorted) {
        cutter.add(rank, {start, count});
        sorted_rows[rank] = places.rank() == 1 ? start : row;
        ranks[row] = rank++;
      }
    }
    const Array in_order = places.rank() == 1 ? listed(builder_, std::move(sorted_rows))
                                              : permuted(places, 0, std::move(sorted_rows), band);
    return permuted(in_runs(source_, in_order, settings_, cutter), settings_.axis, std::move(ranks), band);
  }

  Builder& builder_;
  Array source_;
  ops::GatherSettings settings_;
  Shape indexed_;
  Index outer_;
  /// Of all that one index names within one place of the outer axes.
  Index place_bytes_;
};

}  // namespace

Array gathered(const Array& source, const Array& indices, ops::GatherSettings settings) {
  settings.line = source.builder->line;
  const StreamedGather streamed(source, settings);
  settings.cuts_rows = streamed.cuts_rows();
  Array plain = gather_call(source, indices, settings);
  if (!streamed.is_worthwhile(indices)) return plain;
  Builder& builder = *source.builder;
  const graph::ValueId result =
      builder.computed(builder.with_axes(streamed.of(indices), builder.axes_of(plain)));
  if (result > plain.base) builder.plain_forms[result] = plain.base;
  plain.base = result;
  return plain;
}

}  // namespace crunch::language
