#include "files/reading/lzf.hpp"

#include <hdf5.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace crunch::h5 {
namespace {

/// LZF is a sequence of runs. A first byte below 32 is followed by one more literal byte than it says. Any
/// other begins a repeat: its top three bits are the length less two, to which the next byte is added if they
/// are 7, and its low five bits and one more byte are the distance less one.
///
/// Returns the length of the whole, or zero if it is corrupt. Without `out`, it only measures.
std::size_t expand_lzf(std::span<const std::uint8_t> in, std::uint8_t* out) {
  std::size_t done = 0;
  for (std::size_t at = 0; at < in.size();) {
    const std::size_t first = in[at++];
    const bool is_literal = first < 32;
    const std::size_t further = is_literal ? first + 1 : first >> 5 == 7 ? 2 : 1;
    if (further > in.size() - at) return 0;
    const std::size_t length = is_literal ? further : (first >> 5) + 2 + (further == 2 ? in[at] : 0);
    const std::size_t distance = is_literal ? 0 : ((first & 31) << 8 | in[at + further - 1]) + 1;
    if (distance > done) return 0;
    if (out != nullptr) {
      // A repeat may overlap itself.
      const std::uint8_t* const from = is_literal ? &in[at] : out + done - distance;
      for (std::size_t i = 0; i < length; ++i) out[done + i] = from[i];
    }
    at += further;
    done += length;
  }
  return done;
}

std::size_t lzf_filter(unsigned flags, std::size_t count, const unsigned* parameters, std::size_t bytes,
                       std::size_t* capacity, void** buffer) {
  const std::span in(static_cast<const std::uint8_t*>(*buffer), bytes);
  const std::size_t length = (flags & H5Z_FLAG_REVERSE) != 0 ? expand_lzf(in, nullptr) : 0;
  // The library would read a whole chunk, whose bytes are the third parameter, even from a shorter buffer.
  const std::size_t room = std::max<std::size_t>(length, count > 2 ? parameters[2] : 0);
  void* const out = length > 0 ? H5allocate_memory(room, room > length) : nullptr;
  if (out == nullptr) return 0;
  expand_lzf(in, static_cast<std::uint8_t*>(out));
  H5free_memory(*buffer);
  *buffer = out;
  *capacity = room;
  return length;
}

}  // namespace

void register_lzf() {
  static constexpr H5Z_class2_t lzf{H5Z_CLASS_T_VERS, 32000, 0, 1, "lzf", nullptr, nullptr, lzf_filter};
  unsigned abilities = 0;
  if (H5Zget_filter_info(lzf.id, &abilities) < 0) H5Zregister(&lzf);
}

}  // namespace crunch::h5
