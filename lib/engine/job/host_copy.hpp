#pragma once

#include <memory>
#include <mutex>

#include "base/sys/file.hpp"
#include "engine/graph/tie.hpp"
#include "engine/stream/source.hpp"

namespace crunch::job {

/// A region of a value that stays in the host's memory from one pass to the next, because a GPU has no room
/// for it. Its elements are as its file would give them. Parts are in the coordinates of the whole value.
class HostCopy final : public stream::Source {
 public:
  /// It is empty at first. `origin` is where the value is otherwise read from.
  HostCopy(stream::Source& origin, Region held);

  [[nodiscard]] const Shape& shape() const override { return origin_.shape(); }
  [[nodiscard]] Element element() const override { return origin_.element(); }
  [[nodiscard]] Unpacking unpacking() const override { return origin_.unpacking(); }
  [[nodiscard]] Shape grain() const override { return is_full_ ? Source::grain() : origin_.grain(); }
  [[nodiscard]] Index decode_bytes() const override { return is_full_ ? 0 : origin_.decode_bytes(); }

  void expect(const Region& region, const sys::ReadBudget& budget, const Shape& overlap) override {
    if (!is_full_) origin_.expect(region, budget, overlap);
  }

  /// Until it is full, it reads from its origin, and stores what it has read.
  void read(const Region& part, std::byte* out, sys::ThreadPool& pool) const override;

  /// Takes `part` from the dense array `elements`. Any thread may call it, also during `save`.
  void store(const Region& part, const std::byte* elements) const;

  /// Says that all its elements have been stored.
  void set_full() { is_full_ = true; }

  /// As those of a Resident.
  [[nodiscard]] Index unsaved_bytes() const;
  Index save(const sys::File& file, Index offset);

 private:
  [[nodiscard]] Index offset_in_memory(const Region& part) const;

  stream::Source& origin_;
  Region held_;
  Shape strides_;
  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would touch all its pages to clear them.
  std::unique_ptr<std::byte[]> memory_;
  bool is_full_ = false;
  /// Guards the elements while it isn't full, and the bytes that were stored since the last `save`.
  mutable std::mutex mutex_;
  mutable graph::Range unsaved_;
};

}  // namespace crunch::job
