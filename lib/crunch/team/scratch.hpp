#pragma once

#include <cstddef>
#include <cstdint>

#include "crunch/core/scalar.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// Where an array of `T` lies in a team's scratch.
template <class T>
struct Slot {
  int offset = 0;
};

/// A team's scratch memory, aligned for the widest load of the back end.
class Scratch {
 public:
  static constexpr int alignment = on_gpu ? 16 : 64;
  /// What a policy must request beyond the bytes of a layout.
  static constexpr int slack = alignment;
  /// Host back ends cap level 0 at 32 KiB, and their level 1 is the same memory.
  static constexpr int level = on_gpu ? 0 : 1;

  /// The scratch that `team` has not handed out yet.
  template <TeamHandle Handle>
  CRUNCH_INLINE explicit Scratch(const Handle& team)
      // Asking for no bytes can't fail, so the compiler sees that the pointer is to shared memory.
      : data_(static_cast<std::byte*>(team.team_scratch(int{level}).get_shmem(0))) {
    data_ += -reinterpret_cast<std::uintptr_t>(data_) % alignment;
  }

  /// Memory that begins at a multiple of `alignment`.
  CRUNCH_INLINE explicit Scratch(std::byte* data) : data_(data) {}

  template <class T>
  CRUNCH_INLINE T* operator[](Slot<T> slot) const {
    return reinterpret_cast<T*>(data_ + slot.offset);
  }

  /// The part that a nested routine may use as its own.
  [[nodiscard]] CRUNCH_INLINE Scratch from(Slot<std::byte> slot) const {
    Scratch part = *this;
    part.data_ += slot.offset;
    return part;
  }

 private:
  std::byte* data_;
};

/// Lays arrays out in scratch. A planner fills it, so that launcher and kernel can't disagree.
class ScratchLayout {
 public:
  template <class T>
  constexpr Slot<T> add(Index count) {
    const Slot<T> slot{bytes_};
    bytes_ += static_cast<int>(round_up(count * Index{sizeof(T)}, Scratch::alignment));
    return slot;
  }

  [[nodiscard]] constexpr int bytes() const { return bytes_; }

 private:
  int bytes_ = 0;
};

}  // namespace crunch
