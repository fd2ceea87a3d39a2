#pragma once

// The pass between the transforms of the columns and the values of y. Transposed, it is the first one.

#include "crunch/cosine/detail/join.hpp"
#include "crunch/cosine/gpu/team_lines.hpp"

namespace crunch::detail {

/// One butterfly of the join.
template <class R, int Width>
struct Join {
  using Point = Complex<R>;

  const TeamLines<R>& own;
  int line;
  int q;
  const ColumnPlan<R>& plan = own.plan;
  JoinRows rows = read_only(plan.join_rows + q);
  Point* own_row = own.points(line) + rows.own.block * plan.leg_step + rows.own.point;
  Point* mirror_row = own.points(line) + rows.mirror.block * plan.leg_step + rows.mirror.point;
  /// If the row is its own mirror, the real parts of the legs are all its values of y.
  bool is_lone = own_row == mirror_row;

  CRUNCH_INLINE void to_values() const {
    JoinLegs<R, Width> join;
    join.from_rows([&](int c) CRUNCH_INLINED { return MirrorPair<R>{own_row[c], mirror_row[c]}; },
                   twiddles());
    if (q == 0) join.legs[0].re *= plan.first_scale;
    for_each_leg(own.out, [&](int leg, R* low, R* high) CRUNCH_INLINED {
      *low = join.legs[leg].re;
      if (!is_lone) *high = -join.legs[leg].im;
    });
  }

  CRUNCH_INLINE void from_values() const {
    JoinLegs<R, Width> join;
    for_each_leg(own.in, [&](int leg, const R* low, const R* high)
                             CRUNCH_INLINED { join.legs[leg] = {*low, is_lone ? 0 : *high}; });
    if (q == 0) join.legs[0].re *= plan.first_scale;
    const auto put = [&](int c, const MirrorPair<R>& pair) CRUNCH_INLINED {
      mirror_row[c] = pair.high;
      own_row[c] = pair.low;
    };
    join.to_rows(is_lone, put, twiddles());
  }

  [[nodiscard]] CRUNCH_INLINE auto twiddles() const {
    return [first = plan.join_twiddles + q, joins = opaque(plan.joins.value())](int e)
               CRUNCH_INLINED { return read_only(first + e * joins); };
  }

  /// Calls `body(leg, low, high)` with the places of y[k] and y[n - k].
  template <class Element, class Body>
  CRUNCH_INLINE void for_each_leg(Element* array, const Body& body) const {
    const int n = plan.length.value();
    const int stride = own.inner.value();
    Element* const y = array + own.start(line);
    const Index step = Index{opaque(plan.is_sine ? -plan.height : plan.height)} * stride;
    Element* low = y + Index{plan.is_sine ? n - 1 - q : q} * stride;
    Element* high = y + Index{plan.is_sine ? q - 1 : n - q} * stride;
    CRUNCH_UNROLL
    for (int leg = 0; leg < Width; ++leg) {
      body(leg, low, high);
      advance(low, step);
      advance(high, -step);
    }
  }
};

template <class R, bool Transposed>
CRUNCH_INLINE void join_pass(const Worker& lane, const TeamLines<R>& own) {
  with_constant<1, max_butterfly + 1>(own.plan.width, [&]<int Width>(Constant<Width>) CRUNCH_INLINED {
    own.for_each_item(lane, own.plan.joins, [&](int line, int q) CRUNCH_INLINED {
      const Join<R, Width> join{own, line, q};
      if constexpr (Transposed) {
        join.from_values();
      } else {
        join.to_values();
      }
    });
  });
}

}  // namespace crunch::detail
