#pragma once

#include "files/codecs/filter.hpp"

namespace crunch::h5 {

/// Bitshuffle's transposition of a block of elements, whose number is a multiple of 8. Plane 8 j + b holds
/// bit b of byte j of every element, with the first element in the lowest bit of the plane's first byte.
class BitPlanes {
 public:
  explicit BitPlanes(Index element_bytes) : element_bytes_(element_bytes) {}

  void to_elements(ByteView planes, std::byte* elements);
  void from_elements(ByteView elements, std::byte* planes);

 private:
  Index element_bytes_;
  /// The elements of a strip of the planes, shuffled by bytes.
  Bytes shuffled_;
};

}  // namespace crunch::h5
