#include "engine/language/streamed_gather.hpp"

#include <algorithm>
#include <numeric>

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

  /// The first place of each row's run.
  [[nodiscard]] Array starts() const {
    return ends_.rank() == 1 ? ends_ : dropped(sliced(ends_, 1, {0, 1}), 1);
  }

  /// Calls `visit(row, run)` for each row, until that returns false.
  template <class Visit>
  bool visit_all(const Visit& visit) const {
    constexpr Index piece = 1 << 16;
    const Index per_row = ends_.rank();
    for (Index first = 0; first < rows_; first += piece) {
      const Index count = std::min(piece, rows_ - first);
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
    Shape extents = indices.shape();
    std::optional<Array> result;
    if (places.rank() > 1) result = of_rows(reshaped(places, {-1, extents.back()}));
    if (result) {
      extents.pop_back();
    } else {
      result = of_rows(reshaped(places, {-1}));
    }
    return unflattened(result.value(), extents, settings_.axis).in_units(source_.units);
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
    const bool are_near = runs.visit_all([&](Index row, Range run) {
      has_turned_back |= run.start < std::exchange(last_start, run.start);
      is_scattered = has_turned_back && std::ssize(cutter.rows()) > most_slabs;
      if (!is_scattered) cutter.add(row, run);
      return row_length == 1 || graph::boxed(run, indexed_).count <= farthest;
    });
    if (!are_near) return std::nullopt;
    return is_scattered ? in_order_of_places(places, runs)
                        : gather_in_runs(source_, places, settings_, cutter);
  }

  /// The rows are sorted by their places, a band at a time. The source is read in that order, and the rows of
  /// the result are then put back into theirs.
  [[nodiscard]] Array in_order_of_places(const Array& places, const NeededRuns& runs) const {
    const Index row_length = places.size() / runs.rows();
    const Index row_bytes = row_length * std::max<Index>(window() * place_bytes_, sizeof(Index));
    const Index band = std::max<Index>(builder_.room / std::max<Index>(row_bytes, 32), 1);
    const Array order = order_within_bands(runs.starts(), element_count(indexed_), band);
    expect_use_of(order);
    const Array sorted = permuted_within_bands(places, 0, order, band);
    const Array rows = pays_to_join_bands(runs.rows(), row_bytes, band) ? stretch_by_stretch(sorted, band)
                                                                        : band_by_band(sorted);
    return permuted_within_bands(rows, settings_.axis, order_within_bands(order, runs.rows(), band), band);
  }

  /// Each band goes through the source by itself.
  [[nodiscard]] Array band_by_band(const Array& sorted) const {
    RunCutter cutter = cutter_for(sorted.size() / sorted.extent(0));
    NeededRuns(sorted, window()).visit_all([&](Index row, Range run) {
      cutter.add(row, run);
      return true;
    });
    return gather_in_runs(source_, sorted, settings_, cutter);
  }

  /// The places of the source that `stretch_by_stretch` reads together.
  [[nodiscard]] Index stretch() const { return std::max<Index>(builder_.room / 2 / place_bytes_, 1); }

  /// The stretch that has `place`. Stretches are boxes of the indexed axes.
  [[nodiscard]] Range stretch_around(Index place) const {
    Index enclosing = element_count(indexed_);
    for (const Index stride : dense_strides(indexed_)) {
      if (stride <= stretch()) {
        const Index count = stretch() / stride * stride;
        const Index start = place - place % enclosing % count;
        return {start, std::min(count, enclosing - start % enclosing)};
      }
      enclosing = stride;
    }
    return {place, 1};
  }

  /// Whether `stretch_by_stretch` is the faster. It costs a further pass over the result, and a slab for
  /// each band in each stretch.
  [[nodiscard]] bool pays_to_join_bands(Index rows, Index row_bytes, Index band) const {
    // Writing and reading back takes about as long as so many reads.
    constexpr double reads_for_a_pass = 4;
    const auto times = [](Index a, Index b) { return static_cast<double>(a) * static_cast<double>(b); };
    const Index length = element_count(indexed_);
    const Index bands = ceil_div(rows, band);
    const double of_one_band =
        std::min(times(length, place_bytes_), times(band, row_bytes + bytes_worth_a_slab));
    const double joined = times(length, place_bytes_) + reads_for_a_pass * times(rows, row_bytes + 8) +
                          times(bands, ceil_div(length, stretch()) * bytes_worth_a_slab / outer_);
    return joined < static_cast<double>(bands) * of_one_band;
  }

  /// Goes through the source once. The rows of a band that begin in one stretch of it are neighbours, so all
  /// bands' rows for a stretch can be brought together as runs, and taken back afterwards.
  [[nodiscard]] Array stretch_by_stretch(const Array& sorted, Index band) const {
    struct Piece {
      Range stretch;
      Range rows;
      Range needed;
    };
    std::vector<Piece> pieces;
    NeededRuns(sorted, window()).visit_all([&](Index row, Range run) {
      if (row % band == 0 || run.start >= pieces.back().stretch.start + pieces.back().stretch.count)
        pieces.push_back({stretch_around(run.start), {row, 0}, {}});
      ++pieces.back().rows.count;
      pieces.back().needed = pieces.back().needed.around(run);
      return true;
    });
    std::vector<std::size_t> order(pieces.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t number) { return pieces[number].stretch.start; });
    RunCutter cutter(indexed_, {.elements = 2 * stretch(), .gap = stretch(), .rows = band});
    std::vector<Range> there;
    std::vector<Range> back(pieces.size());
    for (Index first = 0; const std::size_t number : order) {
      there.push_back(pieces[number].rows);
      back[number] = {first, there.back().count};
      cutter.add(back[number], pieces[number].needed);
      first += there.back().count;
    }
    const Array rows = gather_in_runs(source_, joined_runs(sorted, 0, there, band), settings_, cutter);
    return joined_runs(rows, settings_.axis, back, band);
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

Array gather_call(const Array& source, const Array& indices, ops::GatherSettings settings) {
  Builder& builder = *source.builder;
  settings.line = builder.line;
  return builder
      .call("gather", ops::make_gather(builder.value_of(source), builder.value_of(indices), settings),
            {source, indices})[0]
      .in_units(source.units);
}

Array gather_in_runs(const Array& source, const Array& indices, ops::GatherSettings settings,
                     const RunCutter& cutter) {
  settings.source_runs = cutter.source_runs();
  settings.index_runs = std::make_shared<graph::Runs>(cutter.rows(), Shape{indices.extent(0)});
  return gather_call(source, indices, settings);
}

Array gathered(const Array& source, const Array& indices, ops::GatherSettings settings) {
  const StreamedGather streamed(source, settings);
  settings.cuts_rows = streamed.cuts_rows();
  const Array plain = gather_call(source, indices, settings);
  return streamed.is_worthwhile(indices) ? source.builder->in_place_of(plain, streamed.of(indices)) : plain;
}

}  // namespace crunch::language
