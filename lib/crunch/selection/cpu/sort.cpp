// A CPU's first pass makes long runs, mostly whole rows, by a quicksort whose leaves go through the network.
// So only a row that several threads share is merged.

#include "crunch/selection/cpu/key_vectors.hpp"
#include "crunch/selection/cpu/network.hpp"
#include "crunch/selection/detail/sort_passes.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

/// The order of keys themselves.
template <class Key>
const KeyOrder<Key> as_keys{Type{.exact = sizeof(Key) == 4 ? Exact::u32 : Exact::u64}};

/// Whether the network is faster than another split. Its time follows the padded length.
bool suits_network(int length) {
  const int padded = 1 << padded_bits(length);
  return length <= padded && (padded <= 1024 || 16 * length > 9 * padded);
}

/// Sorts rows through a tile in scratch.
template <class Key>
void sort_rows(KeyOrder<Key> reading, const Key* from, TileSpan span, Key* tile, KeyOrder<Key> writing,
               Key* to) {
  using Vectors = KeyVectors<Key>;
  const int bits = padded_bits(span.length);
  // Rows without padding are copied as one.
  const bool is_padded = span.length < 1 << bits;
  const int rows = is_padded ? span.rows : 1;
  const int length = is_padded ? span.length : span.rows << bits;
  for (int row = 0; row < rows; ++row) {
    const int end =
        row + 1 < rows ? 1 << bits : round_up(span.rows << bits, network_block<Key>) - (row << bits);
    Vectors::load_padded(reading, from + span.first + Index{row} * length, length, tile + (row << bits), end);
  }
  sort_by_network(tile, span.rows, bits, span.length);
  for (int row = 0; row < rows; ++row)
    Vectors::store_numbers(writing, tile + (row << bits), length, to + span.first + Index{row} * length);
}

/// Each split moves its keys to the same places in the other of two arrays: the result, or a spare one.
template <class Key>
struct Quicksort {
  using Vectors = KeyVectors<Key>;

  Key* to;
  Key* spare;
  Key* tile;
  KeyOrder<Key> writing;

  /// One of some keys at equal distances. Halves that are just past a power of two would be mostly padding,
  /// so the last split aims at a lower part that nearly fills one.
  [[nodiscard]] Key pivot_of(KeyOrder<Key> reading, const Key* from, int length) const {
    constexpr int samples = 128;
    for (int i = 0; i < samples; ++i) tile[i] = reading.key(from[Index{length} / samples * i]);
    sort_by_network(tile, 1, padded_bits(samples), samples);
    if (length > 2 * sort_tile) return tile[samples / 2];
    const auto filled = static_cast<int>(std::bit_floor(static_cast<unsigned>(length - 1))) / 16 * 14;
    return tile[samples * filled / length];
  }

  /// Returns how many keys are below the pivot.
  static int split(KeyOrder<Key> reading, const Key* from, int length, Key pivot, Key* both) {
    Key* low = both;
    Key* high = both + length;
    int i = 0;
    for (; i < length % Vectors::width; ++i) Vectors::split_one(reading.key(from[i]), pivot, low, high);
    for (; i < length; i += Vectors::width) {
      // A processor's own prefetcher is slow to follow stores.
      constexpr int ahead = 1024 / sizeof(Key);
      if (high - low > 64 * ahead) {
        __builtin_prefetch(low + ahead, 1);
        __builtin_prefetch(high - ahead, 1);
      }
      Vectors::split(reading.key(Vectors::load(from + i)), pivot, low, high);
    }
    return static_cast<int>(low - both);
  }

  /// No key is below `least`. If the splits are so uneven that their number runs out, the library's sort
  /// takes over.
  void sort(KeyOrder<Key> reading, const Key* from, int first, int length, Key least, int splits_left) const {
    if (length == 0) return;
    if (suits_network(length)) return sort_rows(reading, from, {first, 1, length}, tile, writing, to);
    Key* const next = from == spare ? to : spare;
    const Key pivot = pivot_of(reading, from + first, length);
    // A pivot that is the least key is split off with all its repeats.
    const bool is_least = pivot == least;
    const int below = split(reading, from + first, length, pivot + (is_least ? 1 : 0), next + first);
    if (splits_left == 0 || least == last_key<Key>) {
      if (least != last_key<Key>) std::sort(next + first, next + first + length);
      std::transform(next + first, next + first + length, to + first,
                     [&](Key key) { return writing.bits(key); });
    } else if (is_least) {
      std::fill_n(to + first, below, writing.bits(least));
      sort(as_keys<Key>, next, first + below, length - below, least + 1, splits_left - 1);
    } else {
      sort(as_keys<Key>, next, first, below, least, splits_left - 1);
      sort(as_keys<Key>, next, first + below, length - below, pivot, splits_left - 1);
    }
  }
};

template <class Key>
struct SortOnCpu {
  /// A tile with a vector to spare, and a spare array for a row that is no longer than that.
  static constexpr int scratch_bytes = 2 * sort_tile * sizeof(Key) + pack_bytes;
  /// A team takes so many in a row, so that a merge knows where the next begins.
  static constexpr int tiles_of_a_team = 8;

  SortPass pass;
  KeyOrder<Key> reading{pass.type};
  KeyOrder<Key> writing = pass.is_last ? reading : as_keys<Key>;

  [[nodiscard]] bool makes_long_runs() const { return pass.run == 0 && pass.tiles.length > sort_tile; }
  [[nodiscard]] Index runs_per_row() const { return ceil_div(Index{pass.tiles.length}, pass.first_run); }

  [[nodiscard]] Index teams() const {
    return makes_long_runs() ? pass.tiles.rows * runs_per_row()
                             : ceil_div(pass.tiles.count(), Index{tiles_of_a_team});
  }

  void sort_run(Index first, int length, Key* spare, Key* tile) const {
    const int most_splits = 4 * static_cast<int>(std::bit_width(static_cast<unsigned>(length)));
    Quicksort<Key>{static_cast<Key*>(pass.to) + first, spare, tile, writing}.sort(
        reading, static_cast<const Key*>(pass.from) + first, 0, length, 0, most_splits);
  }

  void sort_tile_of(const TileSpan& span, Key* tile) const {
    if (suits_network(span.length))
      return sort_rows(reading, static_cast<const Key*>(pass.from), span, tile, writing,
                       static_cast<Key*>(pass.to));
    for (int row = 0; row < span.rows; ++row)
      sort_run(span.first + Index{row} * span.length, span.length, tile + sort_tile + KeyVectors<Key>::width,
               tile);
  }

  /// The tile begins with key number `begin` of the first run. Returns the number with which the next does.
  int merge(const TileSpan& span, const RunPair<Key>& runs, int begin, Key* keys) const {
    const int end = runs.split(runs.before + span.length, begin,
                               begin + std::min(span.length, runs.first_length - begin));
    const int falling = span.length - (end - begin);
    const Key* const second = runs.second + (runs.before - begin);
    const int bits = padded_bits(std::max(span.length, network_block<Key>));
    Key* const padding = std::copy(runs.first + begin, runs.first + end, keys);
    std::reverse_copy(second, second + falling,
                      std::fill_n(padding, (1 << bits) - span.length, last_key<Key>));
    merge_by_network(keys, bits);
    KeyVectors<Key>::store_numbers(writing, keys, span.length, static_cast<Key*>(pass.to) + span.first);
    return end;
  }

  void operator()(const Lanes& lanes, Scratch scratch) const {
    Key* const keys = scratch[Slot<Key>{}];
    const int team = lanes.team().rank;
    if (makes_long_runs()) {
      const Index place = team % runs_per_row() * pass.first_run;
      const Index first = team / runs_per_row() * pass.tiles.length + place;
      return sort_run(first, static_cast<int>(std::min(pass.first_run, pass.tiles.length - place)),
                      static_cast<Key*>(pass.spare) + first, keys);
    }
    const int first = team * tiles_of_a_team;
    const int last = std::min(first + tiles_of_a_team, static_cast<int>(pass.tiles.count()));
    for (int tile = first, begin = 0; tile < last; ++tile) {
      if (pass.run == 0) {
        sort_tile_of(pass.tiles.span(tile), keys);
        continue;
      }
      const RunPair<Key> runs(pass, tile);
      if (tile == first || runs.before == 0) begin = runs.split(runs.before, 0, runs.before);
      begin = merge(pass.tiles.span(tile), runs, begin, keys);
    }
  }
};

}  // namespace

void sort_pass_on_cpu(const ExecutionSpace& space, const SortPass& pass) {
  with_key(pass.type, [&]<class Key>(Key /*zero*/) {
    const SortOnCpu<Key> kernel{pass};
    launch_teams(pass.run == 0 ? "crunch::sort::runs" : "crunch::sort::merge", space,
                 {kernel.teams(), 1, kernel.scratch_bytes}, kernel);
  });
}

}  // namespace crunch::detail
