#pragma once

#include "files/codecs/filter.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace crunch::h5 {

#if defined(__x86_64__)

/// Interleaving the eight rows puts each square into one word, which a single instruction then transposes: it
/// takes the word for a matrix over GF(2), with its rows in reverse, and multiplies the unit vectors by it.
[[gnu::target("avx2,gfni")]] inline Index squares_by_gfni(const std::byte* rows, Index pitch, std::byte* out,
                                                          Index columns) {
  const __m256i unit_vectors = _mm256_set1_epi64x(static_cast<long long>(0x8040201008040201));
  Index done = 0;
  for (; done + 32 <= columns; done += 32) {
    __m256i ones[8];
    __m256i twos[8];
    __m256i fours[8];
    for (int i = 0; i < 8; ++i)
      ones[i] = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(rows + (7 - i) * pitch + done));
    for (int i = 0; i < 4; ++i) {
      twos[i] = _mm256_unpacklo_epi8(ones[2 * i], ones[2 * i + 1]);
      twos[i + 4] = _mm256_unpackhi_epi8(ones[2 * i], ones[2 * i + 1]);
    }
    for (int i = 0; i < 4; ++i) {
      fours[i + (i & 2)] = _mm256_unpacklo_epi16(twos[2 * i], twos[2 * i + 1]);
      fours[i + (i & 2) + 2] = _mm256_unpackhi_epi16(twos[2 * i], twos[2 * i + 1]);
    }
    // The interleaving stays within each half of a vector, so the halves are 16 columns apart.
    for (Index i = 0; i < 4; ++i) {
      const __m256i low = _mm256_unpacklo_epi32(fours[2 * i], fours[2 * i + 1]);
      const __m256i high = _mm256_unpackhi_epi32(fours[2 * i], fours[2 * i + 1]);
      auto* const place = reinterpret_cast<__m256i*>(out + 8 * done) + i;
      _mm256_storeu_si256(
          place, _mm256_gf2p8affine_epi64_epi8(unit_vectors, _mm256_permute2x128_si256(low, high, 0x20), 0));
      _mm256_storeu_si256(place + 4, _mm256_gf2p8affine_epi64_epi8(
                                         unit_vectors, _mm256_permute2x128_si256(low, high, 0x31), 0));
    }
  }
  return done;
}

#endif

/// Turns the first columns of eight bit planes into the bytes that they stand for, as far as this processor
/// has instructions for that. Returns the number of those columns.
inline Index squares_by_instruction([[maybe_unused]] const std::byte* rows, [[maybe_unused]] Index pitch,
                                    [[maybe_unused]] std::byte* out, [[maybe_unused]] Index columns) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("gfni"))
    return squares_by_gfni(rows, pitch, out, columns);
#endif
  return 0;
}

}  // namespace crunch::h5
