// A team has one segment. Each lane turns 32 truths into the bits of a word, and a scan gives each word the
// rank of its first hit. Then the lanes of a warp take the bits of one word after another, so that
// neighbouring lanes move neighbouring elements on both sides.

#include "crunch/indexing/detail/hit_work.hpp"
#include "crunch/indexing/detail/words.hpp"
#include "crunch/team/detail/instructions/count_bits.hpp"
#include "crunch/team/detail/instructions/warp.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

constexpr int segment_lanes = max_segment_length / warp_lanes;
constexpr int segment_warps = segment_lanes / warp_lanes;

/// The bits of the 16 truths from `first` on, which lie at an aligned address. Those outside the `length` are
/// 0.
CRUNCH_INLINE std::uint64_t sixteen_truths(const std::uint8_t* truths, int first, int length) {
  std::uint32_t bits = 0;
  if (first >= 0 && first + 16 <= length) {
    const Word<16> packet = *reinterpret_cast<const Word<16>*>(truths + first);
    // The product has the lowest bit of each byte in its highest byte.
    CRUNCH_UNROLL
    for (int i = 0; i < 4; ++i) bits |= (packet.values[i] & 0x01010101) * 0x01020408 >> 24 << 4 * i;
  } else {
    CRUNCH_ROLLED
    for (int at = std::max(first, 0); at < std::min(first + 16, length); ++at)
      bits |= (truths[at] & 1U) << (at - first);
  }
  return bits;
}

/// The bits of the 32 truths from `first` on, which is a multiple of 32.
CRUNCH_INLINE std::uint32_t word_of_truths(const std::uint8_t* truths, int first, int length) {
  const auto lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(truths) % 16);
  std::uint64_t bits =
      sixteen_truths(truths, first - lead, length) | sixteen_truths(truths, first - lead + 16, length) << 16;
  if (lead > 0) bits |= sixteen_truths(truths, first - lead + 32, length) << 32;
  return static_cast<std::uint32_t>(bits >> lead);
}

/// A segment as its team has it in scratch.
struct RankedBits {
  struct alignas(8) Entry {
    std::uint32_t bits;
    /// The segment's hits before these bits.
    int rank;
  };

  Entry words[segment_lanes];
  int hits_of_warp[segment_warps];

  /// Returns the number of hits. All lanes must call it.
  CRUNCH_INLINE int fill(const Lanes& lanes, const std::uint8_t* truths, int length) {
    Private<std::uint32_t, segment_lanes> bits;
    Private<int, segment_lanes> hits;
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      bits[lane] = word_of_truths(truths, lane.rank * warp_lanes, length);
      hits[lane] = count_bits(bits[lane]);
    });
    CRUNCH_UNROLL
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      shuffle(
          lanes, [&](const Worker& lane) CRUNCH_INLINED { return hits[lane]; },
          [&](const Worker& lane) CRUNCH_INLINED { return std::max(lane.rank % warp_lanes - distance, 0); },
          [&](const Worker& lane, int earlier) CRUNCH_INLINED {
            if (lane.rank % warp_lanes >= distance) hits[lane] += earlier;
          });
    }
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank % warp_lanes == warp_lanes - 1) hits_of_warp[lane.rank / warp_lanes] = hits[lane];
    });
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      words[lane.rank] = {bits[lane],
                          hits_before(lane.rank / warp_lanes) + hits[lane] - count_bits(bits[lane])};
    });
    return hits_before(segment_warps);
  }

  [[nodiscard]] CRUNCH_INLINE int hits_before(int warp) const {
    int hits = 0;
    CRUNCH_UNROLL
    for (int earlier = 0; earlier < segment_warps; ++earlier)
      hits += earlier < warp ? hits_of_warp[earlier] : 0;
    return hits;
  }

  /// Negative if the truth at `place` is no hit.
  [[nodiscard]] CRUNCH_INLINE int rank_at(unsigned place) const {
    const Entry entry = words[place / warp_lanes];
    const std::uint32_t own = 1U << place % warp_lanes;
    return (entry.bits & own) != 0 ? entry.rank + count_bits(entry.bits & (own - 1)) : -1;
  }
};

template <HitWork::Kind kind, class W>
struct SegmentKernel {
  static constexpr int max_lanes = segment_lanes;
  static constexpr int registers = sizeof(W) < 8 ? 40 : 64;
  /// So many loads of a lane are under way at once.
  static constexpr int depth = sizeof(W) < 16 ? 8 : 4;

  static constexpr bool lists = kind == HitWork::Kind::list;
  static constexpr bool places = kind == HitWork::Kind::place;

  HitWork work;

  CRUNCH_INLINE void move(const Worker& lane, const RankedBits& bits, OwnSegment segment,
                          Index first_rank) const {
    const W* const source = static_cast<const W*>(work.source) + (lists ? 0 : segment.start);
    const W* const values = static_cast<const W*>(work.values) + (places ? first_rank : 0);
    W* const out = static_cast<W*>(work.out) + (places ? segment.start - work.skipped : first_rank);
    CRUNCH_ROLLED
    for (int first = lane.rank; first < segment.length; first += depth * segment_lanes) {
      int ranks[depth];
      W elements[depth]{};
      CRUNCH_UNROLL
      for (int turn = 0, at = first; turn < depth; ++turn, at += segment_lanes) {
        ranks[turn] = bits.rank_at(at);
        if constexpr (lists) {
          elements[turn] = work.counted.mask.origin + segment.start + at;
        } else if (places ? at < segment.length : ranks[turn] >= 0) {
          elements[turn] = *(places && ranks[turn] >= 0 ? values + ranks[turn] : source + at);
        }
      }
      CRUNCH_UNROLL
      for (int turn = 0, at = first; turn < depth; ++turn, at += segment_lanes) {
        if (places ? at < segment.length : ranks[turn] >= 0) out[places ? at : ranks[turn]] = elements[turn];
      }
    }
  }

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Index number = lanes.team().rank;
    const CountedMask& counted = work.counted;
    const OwnSegment segment(counted.mask, number);
    RankedBits& bits = *scratch[Slot<RankedBits>{}];
    const int hits = bits.fill(lanes, counted.mask.truths + segment.start, segment.length);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if constexpr (kind == HitWork::Kind::count) {
        if (lane.rank == 0) static_cast<Index*>(work.out)[number] = hits;
      } else if (hits != counted.ranks[number + 1] - counted.ranks[number]) {
        if (lane.rank == 0) counted.fault->note(counted.mask.first + number);
      } else if (hits > 0 || places) {
        move(lane, bits, segment, counted.ranks[number] - counted.ranks[0]);
      }
    });
  }
};

template <HitWork::Kind kind, class W>
void launch_segments(const char* label, const ExecutionSpace& space, const Machine& machine,
                     const HitWork& work) {
  launch_teams(label, space, {work.counted.mask.count, segment_lanes, sizeof(RankedBits), machine.lane_order},
               SegmentKernel<kind, W>{work});
}

}  // namespace

void work_on_hits_on_gpu(const ExecutionSpace& space, const Machine& machine, const HitWork& work) {
  using Kind = HitWork::Kind;
  if (work.kind == Kind::count)
    return launch_segments<Kind::count, Index>("crunch::count_hits", space, machine, work);
  if (work.kind == Kind::list)
    return launch_segments<Kind::list, Index>("crunch::list_hits", space, machine, work);
  with_word(work.element_bytes, [&]<class W>(W /*word*/) {
    if (work.kind == Kind::select)
      return launch_segments<Kind::select, W>("crunch::select_hits", space, machine, work);
    launch_segments<Kind::place, W>("crunch::place_hits", space, machine, work);
  });
}

}  // namespace crunch::detail
