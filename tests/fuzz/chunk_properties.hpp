#pragma once

#include <algorithm>
#include <array>

#include "files/codecs/pipeline.hpp"

// What must hold for any bytes at all. The fuzzer and the seeded tests both check it.
namespace crunch::test {

/// The first bytes of an input choose what is done with the others.
struct ChunkTrial {
  static constexpr std::size_t choices = 8;

  explicit ChunkTrial(h5::ByteView input) : data(input.subspan(choices)) {
    namespace id = h5::filter_id;
    constexpr std::array ids{id::bitshuffle, id::bitshuffle, id::lz4, id::shuffle, id::fletcher32,
                             id::gzip,       id::zstd,       id::lzf, id::blosc};
    const auto choice = [&](int i) { return std::to_integer<unsigned>(input[i]); };
    const unsigned width = choice(2) % 18;
    for (int i = 0; i < 1 + (choice(1) >= 128 ? 1 : 0); ++i) {
      const int drawn = ids[choice(i) % ids.size()];
      filters.push_back({.id = drawn, .parameters = {drawn == id::shuffle ? width : 1U}});
      if (drawn == id::bitshuffle)
        filters.back().parameters = {0, 0, width, 4 * (choice(3) % 16), choice(3) / 64};
    }
    bytes = 1 + choice(4) + 256 * (choice(5) % 8);
    place = choice(6);
    flip = input[7];
  }

  std::vector<h5::Filter> filters;
  Index bytes;
  std::size_t place;
  std::byte flip;
  h5::ByteView data;
};

/// Both buffers have exactly their lengths, so that a sanitizer sees a step beyond either.
inline std::optional<h5::Bytes> decoded_or_refused(h5::Filters filters, h5::ByteView stored,
                                                   Index bytes) try {
  const h5::Bytes copy(stored.begin(), stored.end());
  h5::Bytes chunk(bytes);
  h5::DecodingBuffers buffers;
  h5::decode_chunk(filters, 0, copy, bytes, buffers, chunk.data());
  return chunk;
} catch (const h5::DamagedChunk&) {
  return std::nullopt;
}

inline bool is_written_by_us(const h5::Filter& filter) {
  if (filter.id == h5::filter_id::bitshuffle) return filter.parameter(2) > 0 && filter.parameter(4) == 2;
  const h5::Codec* const codec = h5::codec_of(filter.id);
  return codec != nullptr && codec->encode != nullptr && filter.parameter(0) > 0;
}

/// Any bytes are decoded or refused. What we encode decodes to itself, but not to another length or once it
/// is cut.
inline bool chunks_behave(h5::ByteView input) {
  if (input.size() <= ChunkTrial::choices) return true;
  const ChunkTrial trial(input);
  std::ignore = decoded_or_refused(trial.filters, trial.data, trial.bytes);
  if (!std::ranges::all_of(trial.filters, is_written_by_us)) return true;

  const h5::Bytes chunk(trial.data.begin(), trial.data.end());
  const Index bytes = std::ssize(chunk);
  h5::Bytes stored;
  try {
    stored = h5::encode_chunk(trial.filters, chunk);
  } catch (const h5::DamagedChunk&) {
    // Bitshuffle takes only whole elements, in blocks of a multiple of 8.
    return true;
  }
  const bool is_exact =
      decoded_or_refused(trial.filters, stored, bytes) == chunk &&
      !decoded_or_refused(trial.filters, stored, bytes + 1) &&
      !decoded_or_refused(trial.filters, h5::ByteView(stored).first(stored.size() - 1), bytes);
  stored[trial.place % stored.size()] ^= trial.flip;
  std::ignore = decoded_or_refused(trial.filters, stored, bytes);
  return is_exact;
}

}  // namespace crunch::test
