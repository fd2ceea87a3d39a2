#pragma once

#include "crunch/arrays/functions.hpp"
#include "crunch/team/detail/batch.hpp"

namespace crunch::detail::arrays {

inline constexpr int max_arity = 3;

/// An operand or the result of a Map.
struct MapArray {
  /// Null for a constant.
  void* data = nullptr;
  c128 constant{};
  /// Where each element lies. The axes that continue each other in this array are one, so a dense array needs
  /// no division, even beside one that is broadcast.
  Batch<1> places{};
};

/// One launch of an elementwise function. Elements are numbered in the memory order of the result.
struct Map {
  Function function;
  Type in;
  Type out;
  int arity;
  std::array<MapArray, max_arity> operands{};
  MapArray result{};
};

/// A loop takes a multiple of so many elements. It then needs no scalar remainder, which would be more code,
/// and might give another of two NaNs.
inline constexpr int loop_granule = 16;

/// A function on contiguous elements, for a CPU. The result may be an operand.
using FunctionLoop = void (*)(const void* a, const void* b, const void* c, void* result, int granules);

[[nodiscard]] FunctionLoop function_loop(const Map& map);

}  // namespace crunch::detail::arrays
