// A loop that tests each truth is mispredicted at every other hit. So 64 truths become the bits of a word,
// and a loop over the set bits is mispredicted once.

#include <bit>
#include <cstring>
#include <numeric>

#include "crunch/indexing/detail/hit_work.hpp"
#include "crunch/indexing/detail/words.hpp"
#include "crunch/team/launch.hpp"

namespace crunch::detail {
namespace {

constexpr int word_truths = 64;

int hits_among(const std::uint8_t* truths, int count) {
  // Sums of bytes fill a vector register, and 255 truths can't overflow one.
  constexpr int block = 255 * word_truths;
  static_assert(max_segment_length <= block);
  std::uint8_t sums[word_truths] = {};
  int done = 0;
  for (; done + word_truths <= count; done += word_truths) {
    for (int i = 0; i < word_truths; ++i) sums[i] += truths[done + i] & 1;
  }
  int hits = std::accumulate(sums, sums + word_truths, 0);
  for (; done < count; ++done) hits += truths[done] & 1;
  return hits;
}

std::uint64_t bits_of_truths(const std::uint8_t* truths, int count) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t eights[word_truths / 8] = {};
  std::memcpy(eights, truths, count);
  std::uint64_t bits = 0;
  // The product has the lowest bit of each byte in its highest byte.
  for (int i = 0; i < word_truths / 8; ++i)
    bits |= (eights[i] & 0x0101010101010101) * 0x0102040810204080 >> 56 << 8 * i;
  return bits;
}

/// Calls `one(place, rank)` for each hit among `count` truths, or `run(place, rank)` for 64 in a row.
template <class One, class Run>
void for_each_hit(const std::uint8_t* truths, int count, const One& one, const Run& run) {
  Index rank = 0;
  const auto visit = [&](int first, std::uint64_t bits) {
    if (~bits == 0) return run(first, std::exchange(rank, rank + word_truths));
    for (; bits != 0; bits &= bits - 1) one(first + std::countr_zero(bits), rank++);
  };
  int first = 0;
  for (; first + word_truths <= count; first += word_truths)
    visit(first, bits_of_truths(truths + first, word_truths));
  visit(first, bits_of_truths(truths + first, count - first));
}

template <class W>
struct SegmentWorker {
  static constexpr int max_lanes = 1;
  static constexpr Index bytes = sizeof(W);

  HitWork work;

  void list(const std::uint8_t* truths, OwnSegment segment, Index rank) const {
    Index* const out = static_cast<Index*>(work.out) + rank;
    const Index origin = work.counted.mask.origin + segment.start;
    for_each_hit(
        truths, segment.length, [=](int place, Index at) { out[at] = origin + place; },
        [=](int place, Index at) { std::iota(out + at, out + at + word_truths, origin + place); });
  }

  void select(const std::uint8_t* truths, OwnSegment segment, Index rank) const {
    const std::byte* const source = static_cast<const std::byte*>(work.source) + segment.start * bytes;
    std::byte* const out = static_cast<std::byte*>(work.out) + rank * bytes;
    const auto copying = [=](auto count) {
      return
          [=](int place, Index at) { std::memcpy(out + at * bytes, source + place * bytes, count * bytes); };
    };
    for_each_hit(truths, segment.length, copying(std::integral_constant<int, 1>{}),
                 copying(std::integral_constant<int, word_truths>{}));
  }

  void place(const std::uint8_t* truths, OwnSegment segment, Index rank) const {
    const std::byte* const values = static_cast<const std::byte*>(work.values) + rank * bytes;
    std::byte* const out = static_cast<std::byte*>(work.out) + (segment.start - work.skipped) * bytes;
    std::memcpy(out, static_cast<const std::byte*>(work.source) + segment.start * bytes,
                segment.length * bytes);
    const auto copying = [=](auto count) {
      return
          [=](int place, Index at) { std::memcpy(out + place * bytes, values + at * bytes, count * bytes); };
    };
    for_each_hit(truths, segment.length, copying(std::integral_constant<int, 1>{}),
                 copying(std::integral_constant<int, word_truths>{}));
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
    } else if (work.kind == HitWork::Kind::place) {
      place(truths, segment, ranks[number] - ranks[0]);
    } else if (hits > 0 && work.kind == HitWork::Kind::list) {
      list(truths, segment, ranks[number] - ranks[0]);
    } else if (hits > 0) {
      select(truths, segment, ranks[number] - ranks[0]);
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
