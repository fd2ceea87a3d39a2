#pragma once

namespace crunch {

/// Neighbouring elements that a GPU moves with one instruction, of 16 bytes unless told otherwise.
template <class T, int Count = 16 / sizeof(T)>
struct alignas(Count * sizeof(T) < 16 ? Count * sizeof(T) : 16) [[gnu::may_alias]] Packet {
  static constexpr int size = Count;
  T values[Count];
};

}  // namespace crunch
