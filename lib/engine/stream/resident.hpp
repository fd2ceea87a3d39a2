#pragma once

#include "base/sys/file.hpp"
#include "engine/graph/grid.hpp"
#include "engine/stream/device.hpp"
#include "engine/stream/source.hpp"

namespace crunch::stream {

/// A region of a value that stays in the device's memory from one pass to the next, dense and in its working
/// type. Parts are in the coordinates of the whole value. Only the thread that queues kernels may use it.
class Resident {
 public:
  /// Kernels load fastest from an array that begins where an allocation would.
  static constexpr Index usual_alignment = 256;

  /// Without `memory`, it takes its own when it is allocated.
  Resident(Region held, Type type, std::shared_ptr<std::byte> memory = nullptr)
      : held_(std::move(held)), type_(type), memory_(std::move(memory)) {}

  [[nodiscard]] const Region& held() const { return held_; }
  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] Index bytes() const { return held_.size() * type_.bytes(); }

  void allocate() {
    if (!memory_) memory_ = Device::allocate_lasting(bytes());
  }

  /// Where `part` lies, if a kernel can use it in place. Otherwise it is `buffer`.
  [[nodiscard]] std::byte* place_of(const Region& part, std::byte* buffer,
                                    Index alignment = usual_alignment) const;

  [[nodiscard]] bool needs_buffer_for(const Region& part) const { return place_of(part, nullptr) == nullptr; }

  /// Returns `place_of(part, buffer)`, and queues the copy that fills it, if one is needed.
  [[nodiscard]] std::byte* load(const Device& device, const Region& part, std::byte* buffer) const;

  /// Takes `part` from the dense array `elements`, which may be its own place.
  void store(const Device& device, const Region& part, std::byte* elements);

  /// What `save` would write.
  [[nodiscard]] Index unsaved_bytes() const { return unsaved_.count * type_.bytes(); }

  /// Brings a copy of it up to date, which lies in `file` from `offset` on. Returns the bytes written.
  Index save(const Device& device, const sys::File& file, Index offset);

 private:
  /// The elements from the first of `part` to its last.
  [[nodiscard]] graph::Range span_of(const Region& part) const;

  Region held_;
  Type type_;
  std::shared_ptr<std::byte> memory_;
  /// It covers all elements that were stored since the last `save`.
  graph::Range unsaved_;
};

/// What one pass has to do with residents. Unless it is empty, each list has an entry for each operand or
/// result of its grid, which is null for one that concerns a file alone.
struct Residency {
  /// These stand in for the operand's sources.
  std::vector<Resident*> read{};
  /// These get a copy of what the pass reads from the operand's sources.
  std::vector<Resident*> filled{};
  /// These stand in for the sink.
  std::vector<Resident*> written{};
  /// The memory of all residents during the pass, also of those that it doesn't touch.
  Index bytes = 0;
  /// On a GPU, these copies in the host's memory stand in for the operand's sources. It may be empty.
  std::vector<Source*> on_host{};
  /// The memory of all such copies.
  Index host_bytes = 0;

  [[nodiscard]] bool is_empty() const { return bytes == 0 && host_bytes == 0; }
};

/// Whether the slabs of any region together have every element of that region's part of `operand`. They don't
/// if it is a diagonal, or a slice with a step.
[[nodiscard]] bool is_covered_by_slabs(const graph::Binding& operand);

}  // namespace crunch::stream
