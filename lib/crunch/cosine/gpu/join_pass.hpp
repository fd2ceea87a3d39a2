#pragma once

// The pass between the transforms of the columns and the values of y. Transposed, it is the first one.

#include "crunch/cosine/detail/join.hpp"
#include "crunch/cosine/gpu/team_lines.hpp"

namespace crunch::detail {

/// What the butterflies of a join share.
template <class R>
struct JoinPlan {
  int height;
  bool is_sine;
  R first_scale;
  const Complex<R>* twiddles;
};

/// One butterfly of the join. It computes in `Wide`. The values of a line `y` lie `stride` apart.
template <class R, int Width, class Wide = R>
struct Join {
  using Point = Complex<R>;

  JoinPlan<R> plan;
  int q;
  Point* own_row;
  Point* mirror_row;
  int column_step;
  /// If the row is its own mirror, the real parts of the legs are all its values of y.
  bool is_lone = own_row == mirror_row;

  CRUNCH_INLINE void to_values(R* y, int stride) const {
    JoinLegs<Wide, Width> join;
    const auto rows = [&](int c) CRUNCH_INLINED {
      return MirrorPair<Wide>{widened(own_row[c * column_step]), widened(mirror_row[c * column_step])};
    };
    join.from_rows(rows, twiddles());
    if (q == 0) join.legs[0].re *= plan.first_scale;
    for_each_leg(y, stride, [&](int leg, R* low, R* high) CRUNCH_INLINED {
      *low = static_cast<R>(join.legs[leg].re);
      if (!is_lone) *high = static_cast<R>(-join.legs[leg].im);
    });
  }

  CRUNCH_INLINE void from_values(const R* y, int stride) const {
    JoinLegs<Wide, Width> join;
    for_each_leg(y, stride, [&](int leg, const R* low, const R* high) CRUNCH_INLINED {
      join.legs[leg] = widened({*low, is_lone ? 0 : *high});
    });
    if (q == 0) join.legs[0].re *= plan.first_scale;
    const auto put = [&](int c, const MirrorPair<Wide>& pair) CRUNCH_INLINED {
      mirror_row[c * column_step] = scalar_cast<Point>(pair.high);
      own_row[c * column_step] = scalar_cast<Point>(pair.low);
    };
    join.to_rows(is_lone, put, twiddles());
  }

  CRUNCH_INLINE static Complex<Wide> widened(const Point& point) { return scalar_cast<Complex<Wide>>(point); }

  [[nodiscard]] CRUNCH_INLINE auto twiddles() const {
    return [first = plan.twiddles + q, joins = opaque((plan.height >> 1) + 1)](int e)
               CRUNCH_INLINED { return widened(read_only(first + e * joins)); };
  }

  /// Calls `body(leg, low, high)` with the places of y[k] and y[n - k].
  template <class Element, class Body>
  CRUNCH_INLINE void for_each_leg(Element* y, int stride, const Body& body) const {
    const int n = Width * plan.height;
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
  const ColumnPlan<R>& plan = own.plan;
  with_constant<1, max_butterfly + 1>(plan.width, [&]<int Width>(Constant<Width>) CRUNCH_INLINED {
    own.for_each_item(lane, plan.joins, [&](int line, int q) CRUNCH_INLINED {
      const JoinRows rows = read_only(plan.join_rows + q);
      const auto row_at = [&](JoinRows::Place place) CRUNCH_INLINED {
        return own.points(line) + place.block * plan.leg_step + place.point;
      };
      const Join<R, Width> join{{plan.height, plan.is_sine, plan.first_scale, plan.join_twiddles},
                                q,
                                row_at(rows.own),
                                row_at(rows.mirror),
                                1};
      if constexpr (Transposed) {
        join.from_values(own.in + own.start(line), own.inner.value());
      } else {
        join.to_values(own.out + own.start(line), own.inner.value());
      }
    });
  });
}

}  // namespace crunch::detail
