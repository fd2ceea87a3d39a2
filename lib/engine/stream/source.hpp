#pragma once

#include <string>
#include <vector>

#include "base/layout/region.hpp"
#include "base/layout/unpacking.hpp"
#include "base/sys/read_budget.hpp"
#include "base/sys/thread_pool.hpp"

namespace crunch::stream {

/// Where the stream gets an array of stored numbers: a dataset, a value that an earlier pass wrote, or
/// memory.
class Source {
 public:
  virtual ~Source() = default;

  [[nodiscard]] virtual const Shape& shape() const = 0;
  [[nodiscard]] virtual Element element() const = 0;

  /// It counts an axis of pairs as two real elements.
  [[nodiscard]] virtual Unpacking unpacking() const {
    Unpacking plain;
    plain.element = element();
    return plain;
  }

  /// The extents of the chunks that it is stored in; ones if there are none.
  [[nodiscard]] virtual Shape grain() const { return Shape(shape().size(), 1); }

  /// The least `ReadBudget::decode_bytes` that holds. Zero if there are no chunks.
  [[nodiscard]] virtual Index decode_bytes() const { return 0; }

  /// Says that the reads to come will take each element of `region` once, but for the `overlap` of
  /// neighbouring reads along each axis, and what they may use.
  virtual void expect(const Region& /*region*/, const sys::ReadBudget& /*budget*/, const Shape& /*overlap*/) {
  }

  /// Fills `out` densely with `element()`s. Several threads may call it at once.
  virtual void read(const Region& region, std::byte* out, sys::ThreadPool& pool) const = 0;
};

/// The sources of one value: one, or a real and an imaginary part.
using Parts = std::vector<Source*>;

}  // namespace crunch::stream
