#include "files/codecs/pipeline.hpp"

#include <algorithm>

#include "files/codecs/bitshuffle.hpp"
#include "files/codecs/compressors.hpp"
#include "files/codecs/fletcher32.hpp"
#include "files/codecs/lz4_blocks.hpp"
#include "files/codecs/shuffle.hpp"

namespace crunch::h5 {
namespace {

constexpr std::array<Codec, 7> codecs{{
    {filter_id::gzip, "gzip", decode_gzip, encode_gzip},
    {filter_id::shuffle, "shuffle", decode_shuffle, encode_shuffle},
    {filter_id::lzf, "lzf", decode_lzf, nullptr},
    {filter_id::blosc, "blosc", decode_blosc, nullptr},
    {filter_id::lz4, "lz4", decode_lz4, encode_lz4},
    {filter_id::bitshuffle, "bitshuffle", decode_bitshuffle, encode_bitshuffle},
    {filter_id::zstd, "zstandard", decode_zstd, encode_zstd},
}};

bool is_skipped(unsigned skipped, std::size_t filter) { return filter < 32 && (skipped >> filter & 1U) != 0; }

bool keeps_length(const Filter& filter) {
  return filter.id == filter_id::shuffle ||
         (filter.id == filter_id::bitshuffle && compressor_of(filter) == BitshuffleCompressor::none);
}

}  // namespace

const Codec* codec_of(int id) {
  const auto* const found = std::ranges::find(codecs, id, &Codec::id);
  return found == codecs.end() ? nullptr : found;
}

bool can_decode(Filters filters) {
  return std::ranges::all_of(filters, [](const Filter& filter) {
    return filter.id == filter_id::fletcher32 || codec_of(filter.id) != nullptr;
  });
}

std::optional<Index> filtered_bytes(Filters filters, unsigned skipped, Index bytes) {
  for (std::size_t i = 0; i < filters.size(); ++i) {
    if (is_skipped(skipped, i) || keeps_length(filters[i])) continue;
    if (filters[i].id != filter_id::fletcher32) return std::nullopt;
    bytes += checksum_bytes;
  }
  return bytes;
}

Room DecodingBuffers::room_beside(ByteView input, Index bytes) {
  Buffer& buffer = buffers_[input.data() != nullptr && input.data() == buffers_[0].data.get() ? 1 : 0];
  if (buffer.bytes < bytes) {
    // The old one goes first, so that both are never held at once.
    buffer = {};
    buffer = {std::make_unique_for_overwrite<std::byte[]>(bytes), bytes};
  }
  return {buffer.data.get(), static_cast<std::size_t>(bytes)};
}

ByteView decode_chunk(Filters filters, unsigned skipped, ByteView stored, Index bytes,
                      DecodingBuffers& buffers, std::byte* out) {
  const auto moves_data = [&](std::size_t i) {
    return !is_skipped(skipped, i) && filters[i].id != filter_id::fletcher32;
  };
  std::size_t last_step = 0;
  while (last_step < filters.size() && !moves_data(last_step)) ++last_step;

  ByteView data = stored;
  for (std::size_t i = filters.size(); i-- > 0;) {
    if (!moves_data(i)) {
      if (!is_skipped(skipped, i)) data = without_checksum(data);
      continue;
    }
    const Index most = filtered_bytes(filters.first(i), skipped, bytes).value_or(most_filtered_bytes(bytes));
    const bool goes_out = out != nullptr && i == last_step && most == bytes;
    const Room room = goes_out ? Room(out, bytes) : buffers.room_beside(data, most);
    data = room.first(codec_of(filters[i].id)->decode(filters[i], data, room));
  }
  if (std::ssize(data) != bytes)
    throw DamagedChunk(std::ssize(data) < bytes ? "is too short" : "is too long");
  if (out == nullptr || data.data() == out) return data;
  std::ranges::copy(data, out);
  return {out, data.size()};
}

Bytes encode_chunk(Filters filters, Bytes chunk) {
  for (const Filter& filter : filters) chunk = codec_of(filter.id)->encode(filter, chunk);
  return chunk;
}

}  // namespace crunch::h5
