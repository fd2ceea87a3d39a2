// The eight planes of one byte of the elements are eight rows, and each column of them is a square of 8 by 8
// bits. Transposing every square leaves that byte of element 8 i + k in row k and column i, which is a
// shuffle by bytes with a width of 8. Undoing it gives the rows of a shuffle with the elements' own width.

#include "files/codecs/bit_planes.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "files/codecs/bit_squares_gfni.hpp"
#include "files/codecs/shuffle.hpp"
#include "files/codecs/vectorised.hpp"

namespace crunch::h5 {
namespace {

/// A block is taken in strips of this many columns, which stay in the first cache.
constexpr Index strip_columns = 512;

/// Transposes the squares of as many columns as a Word has bytes. It exchanges their corners of 4 by 4 bits,
/// then those of 2 by 2 within each, then single bits (Warren, Hacker's Delight, 7-3).
template <class Word>
void transpose_squares(const std::byte* in, Index in_pitch, std::byte* out, Index out_pitch) {
  std::array<Word, 8> rows{};
  for (int row = 0; row < 8; ++row) std::memcpy(&rows[row], in + row * in_pitch, sizeof(Word));
  const auto exchange = [&](int side, std::uint8_t low_bits) {
    const auto mask = static_cast<Word>(~std::uint64_t{0} / 255 * low_bits);
#pragma GCC unroll 8
    for (int row = 0; row < 8; ++row) {
      if ((row & side) != 0) continue;
      const Word differing = (rows[row] >> side ^ rows[row + side]) & mask;
      rows[row + side] ^= differing;
      rows[row] ^= differing << side;
    }
  };
  exchange(4, 0x0f);
  exchange(2, 0x33);
  exchange(1, 0x55);
  for (int row = 0; row < 8; ++row) std::memcpy(out + row * out_pitch, &rows[row], sizeof(Word));
}

CRUNCH_ALSO_FOR_AVX2 void transpose_strip(const std::byte* __restrict in, Index in_pitch,
                                          std::byte* __restrict out, Index out_pitch, Index columns) {
  const Index words = columns / 8;
#pragma GCC ivdep
  for (Index i = 0; i < words; ++i)
    transpose_squares<std::uint64_t>(in + 8 * i, in_pitch, out + 8 * i, out_pitch);
  for (Index i = 8 * words; i < columns; ++i)
    transpose_squares<std::uint8_t>(in + i, in_pitch, out + i, out_pitch);
}

using Strip = std::array<std::byte, 8 * strip_columns>;

}  // namespace

void BitPlanes::to_elements(ByteView planes, std::byte* elements) {
  const Index pitch = std::ssize(planes) / (8 * element_bytes_);
  shuffled_.resize(8 * std::min(pitch, strip_columns) * element_bytes_);
  alignas(64) Strip strip;
  for (Index first = 0; first < pitch; first += strip_columns) {
    const Index columns = std::min(strip_columns, pitch - first);
    for (Index byte = 0; byte < element_bytes_; ++byte) {
      const std::byte* const rows = &planes[8 * byte * pitch + first];
      std::byte* const bytes = &shuffled_[8 * byte * columns];
      const Index done = squares_by_instruction(rows, pitch, bytes, columns);
      if (done == columns) continue;
      transpose_strip(rows + done, pitch, strip.data(), columns - done, columns - done);
      unshuffle_bytes(strip.data(), bytes + 8 * done, columns - done, 8);
    }
    unshuffle_bytes(shuffled_.data(), elements + 8 * first * element_bytes_, 8 * columns, element_bytes_);
  }
}

void BitPlanes::from_elements(ByteView elements, std::byte* planes) {
  const Index pitch = std::ssize(elements) / (8 * element_bytes_);
  shuffled_.resize(8 * std::min(pitch, strip_columns) * element_bytes_);
  alignas(64) Strip strip;
  for (Index first = 0; first < pitch; first += strip_columns) {
    const Index columns = std::min(strip_columns, pitch - first);
    shuffle_bytes(&elements[8 * first * element_bytes_], shuffled_.data(), 8 * columns, element_bytes_);
    for (Index byte = 0; byte < element_bytes_; ++byte) {
      shuffle_bytes(&shuffled_[8 * byte * columns], strip.data(), columns, 8);
      transpose_strip(strip.data(), columns, planes + 8 * byte * pitch + first, pitch, columns);
    }
  }
}

}  // namespace crunch::h5
