// For n big-endian words w[0], ..., w[n - 1] of 16 bits, the checksum is two sums modulo 65535:
//
//     plain = sum of w[i]          weighted = sum of (n - i) w[i]
//
// Since 256 * 256 is 1 modulo 65535, swapping the bytes of every word multiplies both by 256, and so swaps
// their bytes. The words can therefore be summed in either byte order. HDF5 accepts both, since its versions
// before 1.6.3 summed in the machine's own.

#include "files/codecs/fletcher32.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "files/codecs/vectorised.hpp"

namespace crunch::h5 {
namespace {

/// A sum that isn't zero is 65535 where its remainder is.
std::uint64_t folded(std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 65535 + 1; }

struct FletcherSums {
  std::uint64_t plain = 0;
  std::uint64_t weighted = 0;
};

constexpr Index fletcher_lanes = 32;
/// Over more rows than this, a lane's weighted sum could pass 32 bits.
constexpr Index fletcher_rows = 256;

/// Each lane sums one column of a matrix of words, weighted by the rows that are left.
CRUNCH_ALSO_FOR_AVX2 void add_rows(FletcherSums& sums, const std::byte* words, Index rows) {
  std::array<std::uint32_t, fletcher_lanes> plain{};
  std::array<std::uint32_t, fletcher_lanes> weighted{};
  for (Index row = 0; row < rows; ++row) {
#pragma GCC unroll 1
    for (Index lane = 0; lane < fletcher_lanes; ++lane) {
      std::uint16_t word = 0;
      std::memcpy(&word, words + 2 * (row * fletcher_lanes + lane), sizeof word);
      weighted[lane] += plain[lane] += word;
    }
  }
  sums.weighted += sums.plain * rows * fletcher_lanes;
  for (Index lane = 0; lane < fletcher_lanes; ++lane) {
    sums.plain += plain[lane];
    sums.weighted += std::uint64_t{weighted[lane]} * fletcher_lanes - std::uint64_t{plain[lane]} * lane;
  }
  sums = {folded(sums.plain), folded(sums.weighted)};
}

/// In the machine's byte order. An odd byte at the end makes a word with a zero.
FletcherSums fletcher_sums(ByteView data) {
  constexpr Index row_bytes = 2 * fletcher_lanes;
  FletcherSums sums;
  while (std::ssize(data) >= row_bytes) {
    const Index rows = std::min(fletcher_rows, std::ssize(data) / row_bytes);
    add_rows(sums, data.data(), rows);
    data = data.subspan(rows * row_bytes);
  }
  for (std::size_t at = 0; at < data.size(); at += 2) {
    std::uint16_t word = 0;
    std::memcpy(&word, &data[at], std::min(sizeof word, data.size() - at));
    sums.weighted += sums.plain += word;
  }
  return {folded(sums.plain), folded(sums.weighted)};
}

}  // namespace

ByteView without_checksum(ByteView in) {
  if (std::ssize(in) < checksum_bytes) throw DamagedChunk("is too short");
  const ByteView data = in.first(in.size() - checksum_bytes);
  const FletcherSums sums = fletcher_sums(data);
  const auto stored = [&](int high, int low) {
    return std::to_integer<std::uint64_t>(in[data.size() + high]) << 8 |
           std::to_integer<std::uint64_t>(in[data.size() + low]);
  };
  if (sums.plain == stored(0, 1) && sums.weighted == stored(2, 3)) return data;
  if (sums.plain == stored(1, 0) && sums.weighted == stored(3, 2)) return data;
  throw DamagedChunk("has a wrong checksum");
}

}  // namespace crunch::h5
