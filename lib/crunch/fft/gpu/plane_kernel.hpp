#pragma once

#include "crunch/fft/detail/plans/plane_plan.hpp"
#include "crunch/fft/detail/team/butterfly.hpp"
#include "crunch/fft/gpu/plane_ends.hpp"
#include "crunch/team/scratch.hpp"

namespace crunch::detail {

/// Runs a PlanePlan.
template <class R, class Access>
struct PlaneKernel {
  using Point = Complex<R>;

  static constexpr int max_lanes = plane_max_lanes(sizeof(Point));
  static constexpr bool large_scratch = true;
  static constexpr int registers = plane_registers(sizeof(Point));
  /// A store with options is long, so all radices share one copy of it.
  static constexpr bool shares_store = std::is_same_v<Access, MappedValues<Point>>;

  PlaneShape shape;
  const PlaneButterfly* butterflies;
  const Point* twiddles;
  PlaneEnds<R, Access> ends;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    Point* const points = scratch[Slot<Point>{}];
    const int first_plane = lanes.team().rank * shape.planes;
    ends.ahead.request(lanes);
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED { load(lane, first_plane, points); });
    CRUNCH_ROLLED
    for (int number = 1; number + 1 < shape.pass_count; ++number) {
      lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
        if (number == shape.turn) {
          turn(lane, points);
        } else {
          pass_in_place(lane, shape.passes[number], points);
        }
      });
    }
    lanes.opaque().each([&](const Worker& lane) CRUNCH_INLINED { store(lane, first_plane, points); });
  }

  /// Calls `body(legs, index)` for the lane's indices below `count`, with room for the legs of a butterfly.
  template <int LeastRadix = 2, class Body>
  CRUNCH_INLINE static void for_each_butterfly(const Worker& lane, int radix, int count, const Body& body) {
    with_constant<LeastRadix, max_butterfly + 1>(radix, [&]<int Radix>(Constant<Radix>) CRUNCH_INLINED {
      for_each_index(lane, count, [&](int index) CRUNCH_INLINED {
        Point legs[Radix];
        body(legs, index);
      });
    });
  }

  template <Twiddling When, int Radix>
  CRUNCH_INLINE void twiddle_if(Point* legs, const PlanePass& pass, int index) const {
    if (pass.twiddling == When)
      twiddle<Radix>(legs, twiddles + (pass.first_twiddle + index), opaque(pass.twiddle_pitch));
  }

  /// A team that is short of planes repeats its last one.
  CRUNCH_INLINE void load(const Worker& lane, int first_plane, Point* points) const {
    const PlanePass& pass = shape.passes[0];
    const bool along = shape.walk == Walk::along;
    const auto body = [&]<int Radix>(Point(&legs)[Radix], int index) CRUNCH_INLINED {
      const Division split = (along ? shape.row_span : shape.team_rows).divide(index);
      const int row = along ? split.quotient : split.remainder;
      const int b = along ? split.remainder : split.quotient;
      const Division plane = shape.height.divide(row);
      const auto input =
          ends.source(std::min(first_plane + plane.quotient, ends.planes.count - 1), plane.remainder);
      const int span = opaque(shape.row_span.value());
      CRUNCH_UNROLL
      for (int leg = 0; leg < Radix; ++leg) legs[leg] = input(b + leg * span);
      Point* const place = points + (row * shape.pitch + read_only(butterflies + b).offset);
      butterfly<R, Radix>(legs);
      twiddle_if<Twiddling::after, Radix>(legs, pass, b);
      CRUNCH_UNROLL
      for (int leg = 0; leg < Radix; ++leg) place[leg] = legs[leg];
    };
    for_each_butterfly(lane, pass.radix, shape.team_rows.value() * pass.butterflies, body);
  }

  /// Lets `body` change the legs that begin at `place`.
  template <int Radix, class Body>
  CRUNCH_INLINE static void in_place(Point (&legs)[Radix], Point* place, int leg_step, const Body& body) {
    const int step = opaque(leg_step);
    CRUNCH_UNROLL
    for (int leg = 0; leg < Radix; ++leg) legs[leg] = place[leg * step];
    body();
    // The addresses are cheaper to work out again than to keep.
    const int same_step = opaque(leg_step);
    CRUNCH_UNROLL
    for (int leg = 0; leg < Radix; ++leg) place[leg * same_step] = legs[leg];
  }

  CRUNCH_INLINE void pass_in_place(const Worker& lane, const PlanePass& pass, Point* points) const {
    const Divisor lines = pass.is_along_rows ? shape.team_rows : shape.width;
    const auto body = [&]<int Radix>(Point(&legs)[Radix], int index) CRUNCH_INLINED {
      const Division line = lines.divide(index);
      const PlaneButterfly own = read_only(butterflies + (pass.first_butterfly + line.quotient));
      const int start =
          pass.is_along_rows ? line.remainder * shape.pitch : shape.column_offset(line.remainder);
      in_place(legs, points + (start + own.offset), pass.leg_step, [&]() CRUNCH_INLINED {
        twiddle_if<Twiddling::before, Radix>(legs, pass, own.index);
        butterfly<R, Radix>(legs);
        twiddle_if<Twiddling::after, Radix>(legs, pass, own.index);
      });
    };
    for_each_butterfly(lane, pass.radix, lines.value() * pass.butterflies, body);
  }

  /// The first pass down the columns.
  CRUNCH_INLINE void turn(const Worker& lane, Point* points) const {
    const PlanePass& pass = shape.passes[shape.turn];
    const auto body = [&]<int Radix>(Point(&legs)[Radix], int index) CRUNCH_INLINED {
      const Division column = shape.width.divide(index);
      const PlaneButterfly own = read_only(butterflies + (pass.first_butterfly + column.quotient));
      in_place(legs, points + (shape.column_offset(column.remainder) + own.offset), pass.leg_step,
               [&]() CRUNCH_INLINED {
                 ends.turn.template apply<Radix>(legs, own.index, opaque(shape.column_span), column.remainder,
                                                 shape.width.value());
                 butterfly<R, Radix>(legs);
                 twiddle_if<Twiddling::after, Radix>(legs, pass, own.index);
               });
    };
    for_each_butterfly(lane, pass.radix, shape.width.value() * pass.butterflies, body);
  }

  CRUNCH_INLINE void store(const Worker& lane, int first_plane, const Point* points) const {
    const PlanePass& pass = shape.passes[shape.pass_count - 1];
    const auto body = [&]<int Room>(Point(&legs)[Room], int index) CRUNCH_INLINED {
      const Division column = shape.width.divide(index);
      const PlaneButterfly own = read_only(butterflies + (pass.first_butterfly + column.quotient));
      if (first_plane + own.plane >= ends.planes.count) return;
      const Point* const place = points + (shape.column_offset(column.remainder) + own.offset);
      const int step = opaque(shape.pitch);
      const auto transform = [&]<int Radix>(Constant<Radix>) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int leg = 0; leg < Radix; ++leg) legs[leg] = place[leg * step];
        twiddle_if<Twiddling::before, Radix>(legs, pass, own.index);
        butterfly<R, Radix>(legs);
      };
      int radix = Room;
      if constexpr (shares_store) {
        radix = opaque(pass.radix);
        with_constant<1, max_butterfly + 1>(radix, transform);
      } else {
        transform(Constant<Room>{});
      }
      const auto output = ends.sink(first_plane + own.plane, column.remainder);
      const int bins = opaque(shape.column_bins);
      CRUNCH_UNROLL
      for (int leg = 0; leg < Room; ++leg) {
        if (leg == radix) break;
        output(own.index + leg * bins, legs[leg]);
      }
    };
    const int count = shape.width.value() * pass.butterflies;
    if constexpr (shares_store) {
      for_each_index(lane, count, [&](int index) CRUNCH_INLINED {
        Point legs[max_butterfly] = {};
        body(legs, index);
      });
    } else {
      for_each_butterfly<1>(lane, pass.radix, count, body);
    }
  }
};

}  // namespace crunch::detail
