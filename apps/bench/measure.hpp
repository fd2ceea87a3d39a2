#pragma once

#include "case.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/team/buffer.hpp"
#include "peers.hpp"

namespace crunch::bench {

using Range = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<Index>>;

/// 53 of them, which are the same for each `i` in every run.
KOKKOS_INLINE_FUNCTION std::uint64_t random_bits(Index i) {
  auto bits = static_cast<std::uint64_t>(i + 1);
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 31)) * 0x9E3779B97F4A7C15U;
  return bits >> 11;
}

/// An array on the device, of a type chosen at run time. It starts as NaN.
class Array {
 public:
  Array(Type type, const Shape& shape);

  /// Uniform between -1 and 1. Zeros would hide wrong indices, and run cooler than data does.
  void randomise() const;
  /// Queues a copy of `other`, with its last two axes exchanged if `transposed`.
  void assign(const Array& other, bool transposed = false) const;
  void clear() const { Kokkos::deep_copy(storage_, char{0}); }

  [[nodiscard]] void* data() const { return storage_.data(); }
  [[nodiscard]] Index bytes() const { return element_count(shape_) * type_.bytes(); }
  [[nodiscard]] const Shape& shape() const { return shape_; }

  template <class T>
  [[nodiscard]] Strided<T> as() const {
    return dense(static_cast<T*>(data()), shape_);
  }

  template <class R>
  [[nodiscard]] Planes<R> as_planes() const {
    return type_.is_complex ? planes(as<Complex<R>>()) : planes(as<R>());
  }

  /// `‖this - scale * other‖ / ‖scale * other‖`.
  [[nodiscard]] double distance(const Array& other, double scale = 1) const;

 private:
  Type type_;
  Shape shape_;
  Kokkos::View<char*, MemorySpace> storage_;
};

/// The wall time of one call, with the device idle before and after.
[[nodiscard]] double seconds_once(const std::function<void()>& run);

/// The median time of a call, after a warm-up, over several samples of calls queued back to back. A
/// slow call runs only twice, and the better time counts.
[[nodiscard]] double seconds_of(const std::function<void()>& run);

/// The time of a device copy that reads and writes `bytes` in all. Sizes within about 1% of each other
/// share one measured rate.
[[nodiscard]] double copy_seconds(Index bytes);

/// The name and time of the fastest call. `restore` runs before each, and its own time is taken off.
[[nodiscard]] PeerResult fastest(const std::vector<PeerCall>& calls,
                                 const std::function<void()>& restore = {});

/// `[batch, rows, columns]`.
[[nodiscard]] Shape as_batch(const Shape& shape);

/// Checks `ours` against what the first call leaves in `theirs`, and keeps the time of the fastest.
[[nodiscard]] PeerResult best_peer(const std::vector<PeerCall>& calls, const Array& ours, const Array& theirs,
                                   double scale = 1);

}  // namespace crunch::bench
