#include "files/codecs/compressors.hpp"

#include <blosc.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>
extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <limits>
#include <memory>

namespace crunch::h5 {
namespace {

template <class Context, class Free>
std::unique_ptr<Context, Free> owned_context(Context* context, Free free) {
  if (context == nullptr) throw std::bad_alloc();
  return {context, free};
}

/// For the libraries that count in 32 bits. A stream that is cut here fails to decode.
int int_size(ByteView bytes) {
  return static_cast<int>(std::min<Index>(std::ssize(bytes), std::numeric_limits<int>::max()));
}

void require_stream(bool is_valid, const std::string& codec) {
  if (!is_valid) throw DamagedChunk("does not decompress with " + codec + ", or is too long");
}

}  // namespace

Index decode_gzip(const Filter& /*filter*/, ByteView in, Room room) {
  const auto context = owned_context(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  std::size_t bytes = 0;
  const auto outcome =
      libdeflate_zlib_decompress(context.get(), in.data(), in.size(), room.data(), room.size(), &bytes);
  require_stream(outcome == LIBDEFLATE_SUCCESS, "gzip");
  return static_cast<Index>(bytes);
}

Index decode_zstd(const Filter& /*filter*/, ByteView in, Room room) {
  // Making a context takes as long as decoding one of Bitshuffle's blocks.
  thread_local const auto context = owned_context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const std::size_t bytes =
      ZSTD_decompressDCtx(context.get(), room.data(), room.size(), in.data(), in.size());
  require_stream(ZSTD_isError(bytes) == 0, "Zstd");
  return static_cast<Index>(bytes);
}

Index decode_blosc(const Filter& /*filter*/, ByteView in, Room room) {
  // The decoder itself is not told the length of its input, and believes the header.
  std::size_t bytes = 0;
  require_stream(blosc_cbuffer_validate(in.data(), in.size(), &bytes) == 0 && bytes <= room.size(), "Blosc");
  require_stream(blosc_decompress_ctx(in.data(), room.data(), bytes, 1) == static_cast<Index>(bytes),
                 "Blosc");
  return static_cast<Index>(bytes);
}

Index decode_lzf(const Filter& /*filter*/, ByteView in, Room room) {
  const Index bytes = in.empty() ? 0 : lzf_decompress(in.data(), int_size(in), room.data(), int_size(room));
  require_stream(bytes > 0, "LZF");
  return bytes;
}

Index decode_lz4_block(const Filter& /*filter*/, ByteView in, Room room) {
  const Index bytes = LZ4_decompress_safe(reinterpret_cast<const char*>(in.data()),
                                          reinterpret_cast<char*>(room.data()), int_size(in), int_size(room));
  require_stream(bytes >= 0, "LZ4");
  return bytes;
}

Bytes encode_gzip(const Filter& filter, ByteView in) {
  const auto level = static_cast<int>(filter.parameter(0));
  const auto context = owned_context(libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  Bytes out(libdeflate_zlib_compress_bound(context.get(), in.size()));
  out.resize(libdeflate_zlib_compress(context.get(), in.data(), in.size(), out.data(), out.size()));
  return out;
}

Bytes encode_zstd(const Filter& filter, ByteView in) {
  const auto context = owned_context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, static_cast<int>(filter.parameter(0)));
  // gzip has a checksum too.
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  Bytes out(ZSTD_compressBound(in.size()));
  const std::size_t bytes = ZSTD_compress2(context.get(), out.data(), out.size(), in.data(), in.size());
  if (ZSTD_isError(bytes) != 0) throw SystemError(std::string("Zstd failed: ") + ZSTD_getErrorName(bytes));
  out.resize(bytes);
  return out;
}

Bytes encode_lz4_block(ByteView in) {
  Bytes out(LZ4_compressBound(int_size(in)));
  out.resize(LZ4_compress_default(reinterpret_cast<const char*>(in.data()),
                                  reinterpret_cast<char*>(out.data()), int_size(in), int_size(out)));
  return out;
}

}  // namespace crunch::h5
