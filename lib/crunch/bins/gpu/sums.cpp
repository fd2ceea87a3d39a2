// Sums by sorted entries. A lane takes a *stretch* of them, such as these with the bins
//
//     lane 0: 2 2 3 4 | lane 1: 4 4 4 4 | lane 2: 4 7 7 8
//
// It adds up each bin's weights. A bin that begins after the stretch's first entry (3, 4; 7, 8) begins
// nowhere else, so the lane adds that sum to the bin at once. The sum of its first bin (2; 4; 4) is its
// *head*. When all are done, the first of the lanes whose heads have one bin adds them in order. So no two
// lanes ever write a bin at the same time.

#include "crunch/bins/detail/block_sums.hpp"
#include "crunch/core/packet.hpp"
#include "crunch/team/detail/flat_arrays.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch::detail {
namespace {

/// Returns the head of a stretch. `bin(j)` and `weight(j)` are those of its entry j.
template <int Length, class BinAt, class WeightAt>
CRUNCH_INLINE double add_stretch(const BinAt& bin, const WeightAt& weight, std::uint32_t bins, double* sums) {
  double head = 0;
  double sum = 0;
  CRUNCH_UNROLL_BY(16)
  for (int j = 0; j < Length; ++j) {
    sum += weight(j);
    if (j + 1 < Length && bin(j + 1) == bin(j)) continue;
    if (bin(j) == bin(0)) {
      head = sum;
    } else if (bin(j) < bins) {
      sums[bin(j)] += sum;
    }
    sum = 0;
  }
  return head;
}

/// `bin(i)` is that of the head of stretch i, among `stretches` in a run.
template <class BinAt>
CRUNCH_INLINE void add_heads(int stretch, int stretches, const BinAt& bin, const double* heads,
                             std::uint32_t bins, double* sums) {
  const std::uint32_t own = bin(stretch);
  if (own >= bins || (stretch > 0 && bin(stretch - 1) == own)) return;
  double sum = heads[stretch];
  while (++stretch < stretches && bin(stretch) == own) sum += heads[stretch];
  sums[own] += sum;
}

/// A team takes one block of one item, a run at a time. The run's weights are in scratch, and with
/// `HoldsSums` so are the block's sums. The bits are the same without.
template <class R, bool HoldsSums>
struct SumNarrowBins {
  static constexpr int max_lanes = 256;
  static constexpr int registers = sizeof(R) == 4 ? 64 : 80;
  static constexpr bool large_scratch = true;
  static constexpr int run = BinPlan::narrow_run;
  static constexpr int stretch = run / max_lanes;
  using Entries = Packet<std::uint32_t>;

  struct Room {
    R weights[run];
    double heads[max_lanes];
    std::uint32_t head_bins[max_lanes];
  };

  BlockSums job;

  [[nodiscard]] int scratch_bytes() const {
    return static_cast<int>(sizeof(Room) + (HoldsSums ? job.bins * sizeof(double) : 0));
  }

  CRUNCH_INLINE static void stage(const Worker& lane, const R* weights, int terms, Room& room) {
    R loaded[stretch];
    CRUNCH_UNROLL
    for (int j = 0; j < stretch; ++j)
      loaded[j] = j * max_lanes < terms - lane.rank ? read_only(weights + lane.rank + j * max_lanes) : 0;
    CRUNCH_UNROLL
    for (int j = 0; j < stretch; ++j) room.weights[lane.rank + j * max_lanes] = loaded[j];
  }

  CRUNCH_INLINE void add_run(const Worker& lane, const Entries (&own)[stretch / Entries::size], Room& room,
                             double* sums) const {
    const auto entry = [&](int j) CRUNCH_INLINED { return own[j / Entries::size].values[j % Entries::size]; };
    const auto bin = [&](int j) CRUNCH_INLINED { return entry(j) / run; };
    // All are read before the first store to scratch, which the compiler must take for an alias.
    R weights[stretch];
    CRUNCH_UNROLL
    for (int j = 0; j < stretch; ++j) weights[j] = room.weights[entry(j) % run];
    room.head_bins[lane.rank] = bin(0);
    room.heads[lane.rank] = add_stretch<stretch>(
        bin, [&](int j) CRUNCH_INLINED { return weights[j]; }, static_cast<std::uint32_t>(job.bins), sums);
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    Room& room = *scratch[Slot<Room>{}];
    const auto bins = static_cast<int>(job.bins);
    double* const out = job.sums + Index{lanes.team().rank} * bins;
    double* const sums = HoldsSums ? scratch[Slot<double>{sizeof(Room)}] : out;
    const auto items = static_cast<int>(job.step.items);
    const Index first = lanes.team().rank / items * job.block;
    const auto terms = static_cast<int>(std::min(job.block, job.step.terms - first));
    const R* const weights =
        static_cast<const R*>(job.step.weights) + lanes.team().rank % items * job.step.terms + first;
    const std::uint32_t* const entries = static_cast<const std::uint32_t*>(job.step.entries) + first;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      for (int bin = lane.rank; bin < bins; bin += max_lanes) sums[bin] = 0;
    });
    CRUNCH_ROLLED
    for (int done = 0; done < terms; done += run) {
      Private<Entries[stretch / Entries::size], max_lanes> own;
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
        const auto* const packets = reinterpret_cast<const Entries*>(entries + done + lane.rank * stretch);
        CRUNCH_UNROLL
        for (int j = 0; j < stretch / Entries::size; ++j) own[lane][j] = read_only(packets + j);
        stage(lane, weights + done, terms - done, room);
      });
      lanes.phase([&](const Worker& lane) CRUNCH_INLINED { add_run(lane, own[lane], room, sums); });
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        add_heads(
            lane.rank, max_lanes, [&](int i) CRUNCH_INLINED { return room.head_bins[i]; }, room.heads, bins,
            sums);
      });
    }
    if constexpr (HoldsSums) {
      lanes.barrier();
      lanes.each([&](const Worker& lane) CRUNCH_INLINED {
        for (int bin = lane.rank; bin < bins; bin += max_lanes) out[bin] = sums[bin];
      });
    }
  }
};

/// A block is one run, and everything is in global memory. The offsets are a block, an item and a stretch.
struct SumWideBins {
  static constexpr int registers = 64;

  BlockSums job;
  int stretches;
  /// False in the launch that adds up the stretches, and true in the next, which adds their heads.
  bool takes_heads;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    const Index task = at[0] * job.step.items + at[1];
    const auto stretch = static_cast<int>(at[2]);
    const auto bins = static_cast<std::uint32_t>(job.bins);
    const auto* const run = static_cast<const std::uint64_t*>(job.step.entries) + at[0] * job.block;
    const auto bin = [&](Index i)
                         CRUNCH_INLINED { return static_cast<std::uint32_t>(read_only(run + i) >> 32); };
    double* const heads = job.heads + task * stretches;
    double* const sums = job.sums + task * job.bins;
    if (takes_heads)
      return add_heads(
          stretch, stretches, [&](Index i) CRUNCH_INLINED { return bin(i * wide_stretch); }, heads, bins,
          sums);
    const Index begin = at[2] * wide_stretch;
    const auto weight = [&](int j) CRUNCH_INLINED -> double {
      if (bin(begin + j) >= bins) return 0;
      const Index place =
          at[1] * job.step.terms + at[0] * job.block + static_cast<std::uint32_t>(read_only(run + begin + j));
      return job.is_double ? read_only(static_cast<const f64*>(job.step.weights) + place)
                           : read_only(static_cast<const f32*>(job.step.weights) + place);
    };
    heads[stretch] =
        add_stretch<wide_stretch>([&](int j) CRUNCH_INLINED { return bin(begin + j); }, weight, bins, sums);
  }
};

template <class R>
void sum_narrow_bins(const ExecutionSpace& space, const BlockSums& job, const Machine& machine) {
  const auto launch = [&](const auto& kernel) {
    launch_teams("crunch::bins::narrow", space,
                 {job.blocks * job.step.items, kernel.max_lanes, kernel.scratch_bytes(), machine.lane_order},
                 kernel);
  };
  const SumNarrowBins<R, true> holding{job};
  holding.scratch_bytes() <= machine.large_scratch_bytes ? launch(holding)
                                                         : launch(SumNarrowBins<R, false>{job});
}

}  // namespace

void sum_blocks_on_gpu(const ExecutionSpace& space, const BinPlan& plan, const BlockSums& job,
                       const Machine& machine) {
  if (!plan.is_wide())
    return job.is_double ? sum_narrow_bins<f64>(space, job, machine)
                         : sum_narrow_bins<f32>(space, job, machine);
  const auto stretches = static_cast<int>(plan.run() / wide_stretch);
  fill_elements("crunch::bins::clear", space, job.sums, job.blocks * job.step.items * job.bins, 0);
  for (const bool takes_heads : {false, true}) {
    launch_elementwise("crunch::bins::wide", space, coordinates<3>({job.blocks, job.step.items, stretches}),
                       SumWideBins{job, stretches, takes_heads});
  }
}

}  // namespace crunch::detail
