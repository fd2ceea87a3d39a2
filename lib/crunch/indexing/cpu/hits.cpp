// A loop that tests each truth is mispredicted at every other hit. So a table turns eight truths at a time
// into the places of their hits, without a branch. The loop over those places then has many loads under way
// at once.

#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "crunch/indexing/detail/hit_work.hpp"
#include "crunch/indexing/detail/words.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

constexpr int side_by_side = 64;

int hits_among(const std::uint8_t* truths, int count) {
  // Sums of bytes fill a vector register, and 255 truths can't overflow one.
  constexpr int block = 255 * side_by_side;
  static_assert(max_segment_length <= block);
  std::uint8_t sums[side_by_side] = {};
  int done = 0;
  for (; done + side_by_side <= count; done += side_by_side) {
    for (int i = 0; i < side_by_side; ++i) sums[i] += truths[done + i] & 1;
  }
  int hits = std::accumulate(sums, sums + side_by_side, 0);
  for (; done < count; ++done) hits += truths[done] & 1;
  return hits;
}

using Place = std::uint16_t;
using EightPlaces [[gnu::vector_size(8 * sizeof(Place))]] = Place;

/// For each byte, the places of its set bits.
constexpr auto places_of_bits = [] {
  std::array<std::array<Place, 8>, 256> table{};
  for (int bits = 0; bits < 256; ++bits) {
    for (int bit = 0, hits = 0; bit < 8; ++bit) {
      if ((bits >> bit & 1) != 0) table[bits][hits++] = static_cast<Place>(bit);
    }
  }
  return table;
}();

/// It may write up to eight places more than there are hits.
void find_places(const std::uint8_t* truths, int count, Place* places) {
  static_assert(std::endian::native == std::endian::little);
  int done = 0;
  for (EightPlaces first{}; done + 8 <= count; done += 8, first += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, truths + done, sizeof(eight));
    // The product has the lowest bit of each byte in its highest byte.
    const std::uint64_t bits = (eight & 0x0101010101010101) * 0x0102040810204080 >> 56;
    const EightPlaces found = first + std::bit_cast<EightPlaces>(places_of_bits[bits]);
    std::memcpy(places, &found, sizeof(found));
    places += std::popcount(bits);
  }
  for (; done < count; ++done) {
    *places = static_cast<Place>(done);
    places += truths[done] & 1;
  }
}

template <class W>
struct SegmentWorker {
  static constexpr int max_lanes = 1;
  static constexpr Index bytes = sizeof(W);

  HitWork work;

  void move(const std::uint8_t* truths, OwnSegment segment, int hits, Index rank) const {
    Place places[max_segment_length + 8];
    if (hits > 0) find_places(truths, segment.length, places);
    if (work.kind == HitWork::Kind::list) {
      Index* const out = static_cast<Index*>(work.out) + rank;
      const Index origin = work.counted.mask.origin + segment.start;
      for (int hit = 0; hit < hits; ++hit) out[hit] = origin + places[hit];
      return;
    }
    const std::byte* const source = static_cast<const std::byte*>(work.source) + segment.start * bytes;
    if (work.kind == HitWork::Kind::select) {
      std::byte* const out = static_cast<std::byte*>(work.out) + rank * bytes;
      for (int hit = 0; hit < hits; ++hit)
        std::memcpy(out + hit * bytes, source + places[hit] * bytes, bytes);
      return;
    }
    const std::byte* const values = static_cast<const std::byte*>(work.values) + rank * bytes;
    std::byte* const out = static_cast<std::byte*>(work.out) + (segment.start - work.skipped) * bytes;
    std::memcpy(out, source, segment.length * bytes);
    for (int hit = 0; hit < hits; ++hit) std::memcpy(out + places[hit] * bytes, values + hit * bytes, bytes);
  }

  void operator()(const Lanes& lanes, Scratch /*unused*/) const {
    const Index number = lanes.team().rank;
    const auto& [mask, ranks, fault] = work.counted;
    const OwnSegment segment(mask, number);
    const std::uint8_t* const truths = mask.truths + segment.start;
    const int hits = hits_among(truths, segment.length);
    if (work.kind == HitWork::Kind::count) {
      static_cast<Index*>(work.out)[number] = hits;
    } else if (hits != ranks[number + 1] - ranks[number]) {
      fault->note(mask.first + number);
    } else {
      move(truths, segment, hits, ranks[number] - ranks[0]);
    }
  }
};

}  // namespace

void work_on_hits_on_cpu(const ExecutionSpace& space, const HitWork& work) {
  with_word(work.element_bytes, [&]<class W>(W /*word*/) {
    launch_teams("crunch::hits", space, {work.counted.mask.count}, SegmentWorker<W>{work});
  });
}

}  // namespace crunch::detail
