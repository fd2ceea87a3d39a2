// For `argsort`, 32 bits of a value's key and its place are one number of 64 bits. Those all differ, so any
// sort of them is stable. Values of 8 bytes take two such sorts: by the lower half, and then by the upper.

#include "crunch/selection/sort.hpp"

#include "crunch/core/error.hpp"
#include "crunch/core/operand_check.hpp"
#include "crunch/selection/detail/sort_passes.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

using detail::sort_tile;

int merges_for(Index length, Index first_run) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>((length - 1) / first_run)));
}

CRUNCH_INLINE std::uint32_t place_in(std::uint64_t tagged) { return static_cast<std::uint32_t>(tagged); }

/// The offsets are the beginning of a row, and a place in it.
template <class Key>
struct TagKeys {
  detail::KeyOrder<Key> order;
  const Key* x;
  /// If there is one, the values are taken in the order of this earlier sort, and by their upper halves.
  const std::uint64_t* earlier;
  std::uint64_t* tagged;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    const std::uint64_t key = order.tied_key(x[at[0] + (earlier ? place_in(earlier[at[0] + at[1]]) : at[1])]);
    tagged[at[0] + at[1]] = (earlier ? key >> 32 : key) << 32 | static_cast<std::uint64_t>(at[1]);
  }
};

struct KeepPlaces {
  const std::uint64_t* earlier;
  std::uint64_t* tagged;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    const std::uint32_t place = place_in(tagged[at[0] + at[1]]);
    tagged[at[0] + at[1]] = earlier ? place_in(earlier[at[0] + place]) : place;
  }
};

}  // namespace

Sort::Sort(const SortOptions& options, const Machine& machine) : options_(options), machine_(machine) {
  if (options.length < 1 || options.length > max_sort_length)
    refuse_call("crunch::Sort", "a row must have from 1 to 2^31 - 1 values");
}

Index Sort::rows_at_once(Index rows) const {
  const auto rows_within = [&](Index keys) { return std::max<Index>(keys / options_.length, 1); };
  // A CPU's spare array stays in the cache.
  const bool is_cached = machine_.is_cpu && options_.length > sort_tile;
  return std::min(
      rows, is_cached ? machine_.threads * rows_within((256 << 10) / key_bytes()) : rows_within(1 << 30));
}

Index Sort::first_run(Index rows) const {
  if (!machine_.is_cpu) return sort_tile;
  const Index share = ceil_div(options_.length, std::max<Index>(machine_.threads / rows, 1));
  return std::max<Index>(static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(share))),
                         Index{16} * sort_tile);
}

Index Sort::spare_bytes(Index rows) const {
  return options_.length > sort_tile ? rows_at_once(rows) * options_.length * key_bytes() : 0;
}

Index Sort::split_count(Index rows) const {
  return options_.length > sort_tile ? rows_at_once(rows) * ceil_div(options_.length, Index{sort_tile}) : 0;
}

Index Sort::earlier_count(Index rows) const {
  return options_.yields_places && options_.type.bytes() == 8 ? rows * options_.length : 0;
}

Index Sort::bytes(Index rows) const {
  return spare_bytes(rows) + split_count(rows) * Index{sizeof(int)} + earlier_count(rows) * 8;
}

void Sort::reserve(const ExecutionSpace& space, Index rows) {
  if (bytes(rows) == 0) return;
  spare_ = allocate_work<std::byte>(space, "crunch::sort::spare", spare_bytes(rows));
  splits_ = allocate_work<int>(space, "crunch::sort::splits", split_count(rows));
  earlier_ = allocate_work<std::uint64_t>(space, "crunch::sort::earlier", earlier_count(rows));
}

void Sort::sort_values(const ExecutionSpace& space, Type type, const void* x, Index rows, void* out) const {
  const auto run = [&](const detail::SortPass& pass) {
    if constexpr (!on_gpu) {
      if (machine_.is_cpu) return detail::sort_pass_on_cpu(space, pass);
    }
    detail::linked(detail::sort_pass_on_gpu)(space, pass, machine_);
  };
  for (Index row = 0; row < rows; row += rows_at_once(rows)) {
    const detail::RowTiles tiles{static_cast<int>(rows_at_once(rows - row)),
                                 static_cast<int>(options_.length)};
    const Index offset = row * options_.length * key_bytes();
    const Index first = first_run(tiles.rows);
    const int merges = merges_for(options_.length, first);
    const void* from = static_cast<const std::byte*>(x) + offset;
    void* to = static_cast<std::byte*>(out) + offset;
    void* other = spare_.data();
    if (merges % 2 == 1) std::swap(to, other);
    for (int pass = 0; pass <= merges; ++pass) {
      run({type, tiles, from, to, pass == merges, pass == 0 ? 0 : first << (pass - 1), first, other,
           splits_.data()});
      from = to;
      std::swap(to, other);
    }
  }
}

template <class Key>
void Sort::sort_places(const ExecutionSpace& space, const Key* x, Index rows, std::uint64_t* out) const {
  const BatchAxes<2> each({rows, options_.length}, {Shape{options_.length, 0}, Shape{0, 1}});
  const auto sort_tagged = [&](const std::uint64_t* earlier, std::uint64_t* tagged) {
    launch_elementwise("crunch::sort::tag", space, each,
                       TagKeys<Key>{detail::KeyOrder<Key>(options_.type), x, earlier, tagged});
    sort_values(space, Type{false, false, Exact::u64}, tagged, rows, tagged);
  };
  std::uint64_t* const earlier = sizeof(Key) == 8 ? earlier_.data() : nullptr;
  if (earlier != nullptr) sort_tagged(nullptr, earlier);
  sort_tagged(earlier, out);
  launch_elementwise("crunch::sort::places", space, each, KeepPlaces{earlier, out});
}

void Sort::operator()(const ExecutionSpace& space, const void* x, Index rows, void* out) const {
  const ProfilingRegion region("crunch::Sort");
  require_reserved(std::cmp_less_equal(spare_bytes(rows), spare_.size()) &&
                   std::cmp_less_equal(earlier_count(rows), earlier_.size()));
  if (!options_.yields_places) return sort_values(space, options_.type, x, rows, out);
  detail::with_key(options_.type, [&]<class Key>(Key /*zero*/) {
    sort_places(space, static_cast<const Key*>(x), rows, static_cast<std::uint64_t*>(out));
  });
}

std::string Sort::describe() const {
  const std::string name = options_.yields_places ? "argsort" : "sort";
  if (machine_.is_cpu) return name + " by quicksort and a bitonic network";
  const int merges = merges_for(options_.length, sort_tile);
  return name + " by a bitonic network" +
         (merges == 0 ? "" : " and " + std::to_string(merges) + (merges == 1 ? " merge" : " merges"));
}

}  // namespace crunch
