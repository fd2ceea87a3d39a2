#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "crunch/core/error.hpp"
#include "crunch/core/scalar.hpp"

// HDF5's filters, outside the library so that many threads can run them.
namespace crunch::h5 {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;
/// Where a decoder may write. It returns how much of that it has filled.
using Room = std::span<std::byte>;

/// As The HDF Group has registered them.
namespace filter_id {
inline constexpr int gzip = 1;
inline constexpr int shuffle = 2;
inline constexpr int fletcher32 = 3;
inline constexpr int lzf = 32000;
inline constexpr int blosc = 32001;
inline constexpr int lz4 = 32004;
inline constexpr int bitshuffle = 32008;
inline constexpr int zstd = 32015;
}  // namespace filter_id

struct Filter {
  int id = 0;
  std::string name{};
  std::vector<unsigned> parameters{};

  /// Zero where the file has none.
  [[nodiscard]] Index parameter(std::size_t i) const { return i < parameters.size() ? parameters[i] : 0; }
};

/// Its text is a predicate, such as "is too short". Whoever knows the chunk's place puts that in front.
class DamagedChunk : public InputError {
 public:
  using InputError::InputError;
};

inline void require_room(Room room, std::size_t bytes) {
  if (bytes > room.size()) throw DamagedChunk("is too long");
}

}  // namespace crunch::h5
