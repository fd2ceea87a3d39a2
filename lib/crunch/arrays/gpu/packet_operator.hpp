#pragma once

#include "crunch/arrays/gpu/lane_operator.hpp"
#include "crunch/arrays/gpu/packets.hpp"

namespace crunch::detail::arrays {

/// Whether it takes a call into the mathematical library, or dozens of instructions.
[[nodiscard]] constexpr bool is_heavy(const Operation& operation) {
  using enum Function;
  const auto is_within = [&](Function first, Function last) {
    return operation.function >= first && operation.function <= last;
  };
  if (operation.in.is_complex && operation.is_one_of({sqrt, sign})) return true;
  return is_within(exp, tan) || is_within(cbrt, arctanh) ||
         operation.is_one_of({angle, power, remainder, arctan2, floor_divide, fmod, nextafter, logaddexp});
}

template <int Code>
inline constexpr bool is_called =
    is_shortened<Code> || (is_heavy(operations.entries[Code]) && !is_quick(operations.entries[Code]));

/// An operation on packets of `Size` elements.
template <int Code, int Size>
struct PacketOperator {
  using In = typename Operator<Code>::In;

  /// The words that a narrower result doesn't fill keep those of `a`.
  template <class Formula>
  CRUNCH_INLINE static Words each(Words a, const Words& b, const Formula& formula) {
    typename Operator<Code>::Out results[Size];
    CRUNCH_UNROLL
    for (int i = 0; i < Size; ++i) results[i] = formula(element_of<In>(a, i), element_of<In>(b, i), i);
    CRUNCH_UNROLL
    for (int i = 0; i < Size; ++i) set_element(a, i, results[i]);
    return a;
  }

  CRUNCH_INLINE static Words of(Words a, Words b, Words condition) {
    return each(a, b, [&](In x, In y, [[maybe_unused]] int i) CRUNCH_INLINED {
      if constexpr (is_called<Code>) {
        return called<Code>(x, y);
      } else {
        return of_element<Code>(x, y, element_of<u8>(condition, i) != 0);
      }
    });
  }

  /// `result` may be one of the operands.
  CRUNCH_INLINE static void of_lane(const LaneValues& a, const LaneValues& b, LaneValues& result) {
    if constexpr (is_shortened<Code>) {
      bool are_ordinary = true;
      CRUNCH_UNROLL
      for (int i = 0; i < lane_packets * Size; ++i) {
        are_ordinary &= Shortcut<Code>::takes(element_of<In>(a.packets[i / Size], i % Size),
                                              element_of<In>(b.packets[i / Size], i % Size));
      }
      if (are_ordinary) {
        CRUNCH_UNROLL
        for (int p = 0; p < lane_packets; ++p) {
          result.packets[p] = each(a.packets[p], b.packets[p], [](In x, In y, int /*i*/) CRUNCH_INLINED {
            return Shortcut<Code>::of(x, y);
          });
        }
        return;
      }
    }
    CRUNCH_UNROLL
    for (int p = 0; p < lane_packets; ++p) result.packets[p] = of(a.packets[p], b.packets[p], {});
  }
};

}  // namespace crunch::detail::arrays
