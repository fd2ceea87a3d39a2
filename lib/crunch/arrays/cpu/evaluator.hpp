#pragma once

#include "crunch/arrays/cpu/loops.hpp"
#include "crunch/arrays/detail/map.hpp"

namespace crunch::detail::arrays {

/// Runs a program over chunks of elements that stay in the first cache. Each instruction is a loop over a
/// chunk. It works on an array itself where the chunk is contiguous there, and on a copy in scratch
/// otherwise.
class Evaluator {
 public:
  explicit Evaluator(const Map& map);

  [[nodiscard]] int scratch_bytes() const { return buffers_ * chunk_bytes_; }

  /// Writes the constants into a team's scratch.
  void prepare(std::byte* scratch) const;

  /// Computes `count` elements from `first` on, and writes them to those of `to` from `to_first` on.
  void run(std::byte* scratch, int first, int count, const MapArray& to, int to_first) const;

 private:
  /// An instruction, with numbers of buffers. These are the slots, and then the constants.
  struct Call {
    Loop loop;
    int a;
    int b;
    int condition;
    int result;
  };

  const Map& map_;
  std::vector<Call> calls_;
  int buffers_;
  int chunk_bytes_;
  /// Its elements.
  int chunk_;
};

/// `count` elements without gaps.
[[nodiscard]] inline MapArray dense_array(void* data, int bytes, int count) {
  MapArray array{static_cast<std::byte*>(data), bytes, {.count = count}};
  array.places.extents[0] = Divisor(count);
  array.places.strides[0] = {1};
  return array;
}

}  // namespace crunch::detail::arrays
