// A lane goes through one strand, and its team moves 128 bytes of each strand at a time through scratch. The
// lane takes 16 samples through one section after another, so only that section's state is in registers, and
// one kernel serves any number of sections.

#include "crunch/scan/detail/strands.hpp"

#include "crunch/scan/detail/forms.hpp"
#include "crunch/team/detail/instructions/async_copy.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/detail/instructions/store_global.hpp"
#include "crunch/team/detail/instructions/warp.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

template <class R, class Form>
struct StrandKernel {
  static constexpr int max_lanes = warp_lanes;
  static constexpr int registers = 128;
  static constexpr int chunk = 128 / sizeof(R);
  /// An odd pitch keeps the lanes on different banks.
  static constexpr int pitch = chunk + 1;
  static constexpr int tile_size = max_lanes * pitch;
  static constexpr int run = Form::order == 2 ? 16 : 8;
  static_assert(RecursivePlan::granule % chunk == 0);
  using Strands = Private<Strand<R>, max_lanes>;

  StrandSweep sweep;
  /// The `x` of each strand, and then the `y`.
  Slot<R*> origins;
  Slot<double> states;
  /// Two, so that one is loaded while the lanes work on the other.
  Slot<R> tiles;

  /// The lanes take neighbouring steps of one strand after another, for the strands whose bits are set.
  template <class Move>
  CRUNCH_INLINE void move_together(const Worker& lane, R* const* arrays, std::uint32_t which, int first,
                                   R* tile, const Move& move) const {
    constexpr int at_once = 8;
    const int step = lane.rank % chunk;
    const int lowest = lane.rank - step;
    const Index offset = (first + step) * sweep.stride();
    tile += lowest * pitch + step;
    which >>= lowest;
    CRUNCH_UNROLL
    for (int turn = 0; turn < chunk; turn += at_once) {
      R* addresses[at_once];
      CRUNCH_UNROLL
      for (int i = 0; i < at_once; ++i) addresses[i] = arrays[lowest + turn + i] + offset;
      CRUNCH_UNROLL
      for (int i = 0; i < at_once; ++i) {
        if ((which & 1U << (turn + i)) != 0) move(tile + (turn + i) * pitch, addresses[i]);
      }
    }
  }

  template <class Move>
  CRUNCH_INLINE void move_alone(R* array, Steps steps, int first, R* row, const Move& move) const {
    const Index stride = sweep.stride();
    array += first * stride;
    if (steps.has_all(first, chunk)) {
      CRUNCH_UNROLL
      for (int i = 0; i < chunk; ++i, array += stride) move(row + i, array);
    } else {
      CRUNCH_ROLLED
      for (int i = std::max(steps.begin - first, 0); i < std::min(steps.end - first, +chunk); ++i)
        move(row + i, array + i * stride);
    }
  }

  /// Calls `move(place in the tile, address)` for the `steps_of` each strand within a chunk. A lane moves its
  /// own where its neighbours' lie next to them, and where it has only a part of the chunk.
  template <class StepsOf, class Move>
  CRUNCH_INLINE void move_chunk(const Lanes& lanes, R* const* arrays, const StepsOf& steps_of, int first,
                                R* tile, const Move& move) const {
    const bool is_interleaved = sweep.lines.inner * Index{sizeof(R)} >= sector_bytes;
    vote(
        lanes,
        [&](const Worker& lane)
            CRUNCH_INLINED { return !is_interleaved && steps_of(lane).has_all(first, chunk); },
        [&](const Worker& lane, std::uint32_t whole) CRUNCH_INLINED {
          if (whole != 0) move_together(lane, arrays, whole, first, tile, move);
          if ((whole >> lane.rank & 1) == 0)
            move_alone(arrays[lane.rank], steps_of(lane), first, tile + lane.rank * pitch, move);
        });
  }

  /// Turns `Count` samples into outputs.
  template <int Count>
  CRUNCH_INLINE void advance(R* samples, double* state) const {
    double values[Count];
    CRUNCH_UNROLL
    for (int i = 0; i < Count; ++i) values[i] = samples[i];
    const auto pass = [&](int section) CRUNCH_INLINED {
      double* const held = state + section * Form::order * max_lanes;
      double c[Form::values];
      double own[Form::order];
      CRUNCH_UNROLL
      for (int k = 0; k < Form::values; ++k)
        c[k] = read_only(sweep.coefficients + section * Form::values + k);
      CRUNCH_UNROLL
      for (int k = 0; k < Form::order; ++k) own[k] = held[k * max_lanes];
      CRUNCH_UNROLL
      for (int i = 0; i < Count; ++i) values[i] = Form::step(c, own, values[i]);
      CRUNCH_UNROLL
      for (int k = 0; k < Form::order; ++k) held[k * max_lanes] = own[k];
    };
    // Sections in one stretch of code overlap, and the compiler moves the values once for them all.
    constexpr int unrolled = Form::order == 2 && Count > 1 ? 4 : 1;
    const int sections = Form::order == 2 ? sweep.sections : 1;
    int section = 0;
    CRUNCH_ROLLED
    for (; section < sections % unrolled; ++section) pass(section);
    CRUNCH_ROLLED
    for (; section < sections; section += unrolled) {
      CRUNCH_UNROLL
      for (int i = 0; i < unrolled; ++i) pass(section + i);
    }
    CRUNCH_UNROLL
    for (int i = 0; i < Count; ++i) samples[i] = static_cast<R>(values[i]);
  }

  CRUNCH_INLINE void filter_chunk(const Strand<R>& strand, int first, R* samples, double* state) const {
    const int count = first < strand.all.begin ? 0 : std::min(strand.all.end - first, +chunk);
    if (!strand.stored.has_all(first, count)) {
      CRUNCH_ROLLED
      for (int i = 0; i < count; ++i) {
        if (!strand.stored.has(first + i)) samples[i] = strand.sample(sweep, first + i);
      }
    }
    // Only the final state would be spoiled by steps beyond the end.
    const int in_runs = sweep.final_state != nullptr ? count - run + 1 : count;
    int i = 0;
    CRUNCH_ROLLED
    for (; i < in_runs; i += run) advance<run>(samples + i, state);
    CRUNCH_ROLLED
    for (; i < count; ++i) advance<1>(samples + i, state);
  }

  CRUNCH_INLINE void load(const Lanes& lanes, Strands& strands, int first, R* tile, Scratch scratch) const {
    move_chunk(
        lanes, scratch[origins], [&](const Worker& lane) CRUNCH_INLINED { return strands[lane].stored; },
        first, tile, [](R* place, const R* from) CRUNCH_INLINED { copy_async(place, from); });
  }

  CRUNCH_INLINE void store(const Lanes& lanes, Strands& strands, int first, R* tile, Scratch scratch) const {
    move_chunk(
        lanes, scratch[origins] + max_lanes,
        [&](const Worker& lane) CRUNCH_INLINED { return strands[lane].wanted; }, first, tile,
        [](const R* place, R* to) CRUNCH_INLINED { store_global(to, *place); });
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    Strands strands;
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      const Strand<R>& own = strands[lane] = {sweep, Index{lanes.team().rank} * max_lanes + lane.rank};
      scratch[origins][lane.rank] = const_cast<R*>(own.x);
      scratch[origins][max_lanes + lane.rank] = own.y;
      own.start(sweep, scratch[states] + lane.rank, max_lanes);
    });
    const auto end = static_cast<int>(std::min<Index>(+sweep.segment, sweep.times()));
    const auto tile_of = [&](int first) { return scratch[tiles] + ((first & chunk) != 0 ? tile_size : 0); };
    // The first round only loads.
    CRUNCH_ROLLED
    for (int first = -sweep.lead - chunk; first < end; first += chunk) {
      lanes.phase([](const Worker& /*lane*/) CRUNCH_INLINED { await_copies(); });
      if (first + chunk < end) load(lanes, strands, first + chunk, tile_of(first + chunk), scratch);
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        filter_chunk(strands[lane], first, tile_of(first) + lane.rank * pitch, scratch[states] + lane.rank);
      });
      if (first >= 0 && sweep.y.count > 0) store(lanes, strands, first, tile_of(first), scratch);
    }
    lanes.each([&](const Worker& lane)
                   CRUNCH_INLINED { strands[lane].finish(sweep, scratch[states] + lane.rank, max_lanes); });
  }
};

}  // namespace

void strands_on_gpu(const ExecutionSpace& space, const StrandSweep& sweep, LaneOrder order) {
  with_form(sweep.type, sweep.order, [&]<class R, class Form>(R /*zero*/, Form /*form*/) {
    using Kernel = StrandKernel<R, Form>;
    constexpr Index lanes = Kernel::max_lanes;
    ScratchLayout layout;
    const Kernel kernel{sweep, layout.add<R*>(2 * lanes), layout.add<double>(lanes * sweep.width()),
                        layout.add<R>(2 * Kernel::tile_size)};
    launch_teams("crunch::recursive::strands", space,
                 {ceil_div(sweep.strands(), lanes), lanes, layout.bytes(), order}, kernel);
  });
}

}  // namespace crunch::detail
