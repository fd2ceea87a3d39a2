#pragma once

// The pass between the samples and scratch. Transposed, it is the last one.

#include "crunch/cosine/gpu/team_lines.hpp"
#include "crunch/fft/detail/team/mixed.hpp"

namespace crunch::detail {

/// Where the samples of a butterfly lie. Its legs run down a complex column, and so up the line and back.
///
/// A butterfly of the lower rows meets the same parts of the line as one of the upper rows, but in reverse.
/// Such a *mirrored* one takes its samples in the order of the line, and turns them round in its registers.
/// Then each access of a warp is one run without gaps.
struct ButterflySamples {
  int row;
  int column;
  bool is_mirrored;
  /// The first two samples are this one and the next. The last column of an odd width lacks one of them.
  int low;
  bool is_whole;

  CRUNCH_INLINE static ButterflySamples of(const ColumnShape& shape, int butterfly) {
    const auto [half_row, column] = shape.complex_columns.divide(butterfly);
    const bool is_mirrored = (half_row & 1) != 0;
    return {.row = is_mirrored ? shape.passes[0].span - 1 - (half_row >> 1) : half_row >> 1,
            .column = column,
            .is_mirrored = is_mirrored,
            .low = half_row * shape.width + (is_mirrored ? shape.width - 2 - 2 * column : 2 * column),
            .is_whole = 2 * column + 1 < shape.width};
  }

  [[nodiscard]] CRUNCH_INLINE bool has_low() const { return is_whole || !is_mirrored; }
  [[nodiscard]] CRUNCH_INLINE bool has_high() const { return is_whole || is_mirrored; }
};

template <class R, bool Transposed>
struct FirstPass {
  using Point = Complex<R>;

  const TeamLines<R>& own;
  const ColumnPlan<R>& plan = own.plan;
  const ColumnPass& pass = plan.passes[0];

  CRUNCH_INLINE void operator()(const Worker& lane) const {
    if (pass.radix > max_butterfly) return prime_pass(lane);
    with_constant<1, max_butterfly + 1>(pass.radix, [&]<int Radix>(Constant<Radix>) CRUNCH_INLINED {
      own.for_each_item(lane, pass.step, [&](int line, int b) CRUNCH_INLINED {
        whole_butterfly<Radix>(line, ButterflySamples::of(plan, b));
      });
    });
  }

  template <int Radix>
  CRUNCH_INLINE void whole_butterfly(int line, const ButterflySamples& samples) const {
    const int span = opaque(pass.span);
    const int leg_step = opaque(plan.leg_step);
    Point* const place = own.points(line) + samples.row * plan.complex_columns.value() + samples.column;
    Point legs[Radix];
    if constexpr (Transposed) {
      CRUNCH_UNROLL
      for (int leg = 0; leg < Radix; ++leg) legs[leg] = place[leg * leg_step];
      if (span > 1) apply_twiddles(legs, plan.pass_twiddles + samples.row, span);
      butterfly<R, Radix>(legs);
      CRUNCH_UNROLL
      for (Point& leg : legs) leg = conj(leg);
      turn_round(legs, samples);
      negate_odd_samples(legs, samples);
      store(legs, line, samples);
    } else {
      load(legs, line, samples);
      negate_odd_samples(legs, samples);
      turn_round(legs, samples);
      butterfly<R, Radix>(legs);
      if (span > 1) apply_twiddles(legs, plan.pass_twiddles + samples.row, span);
      CRUNCH_UNROLL
      for (int leg = 0; leg < Radix; ++leg) place[leg * leg_step] = legs[leg];
    }
  }

  /// Calls `body(leg, first, direction)` with the first of each leg's two samples. The second lies in that
  /// direction from it.
  template <int Radix, class Element, class Body>
  CRUNCH_INLINE void for_each_leg(Element* line, int stride, int low, const Body& body) const {
    const Index step = Index{opaque(2 * pass.span * plan.width)} * stride;
    Element* up = line + Index{low} * stride;
    Element* down = line - Index{low + 1} * stride;
    CRUNCH_UNROLL
    for (int leg = 0; 2 * leg < Radix; ++leg) {
      body(leg, up, 1);
      advance(up, step);
      advance(down, step);
      if (2 * leg + 1 < Radix) body(Radix - 1 - leg, down, -1);
    }
  }

  template <int Radix>
  CRUNCH_INLINE void load(Point (&legs)[Radix], int line, const ButterflySamples& samples) const {
    const R* const in = own.in + own.start(line);
    const int stride = own.inner.value();
    if (plan.has_pairs) {
      return for_each_leg<Radix>(in, 1, samples.low, [&](int leg, const R* x, int direction) CRUNCH_INLINED {
        const auto pair = *reinterpret_cast<const Packet<R, 2>*>(direction > 0 ? x : x - 1);
        legs[leg] = {pair.values[direction > 0 ? 0 : 1], pair.values[direction > 0 ? 1 : 0]};
      });
    }
    for_each_leg<Radix>(in, stride, samples.low, [&](int leg, const R* x, int direction) CRUNCH_INLINED {
      legs[leg].re = samples.has_low() ? *x : 0;
      advance(x, direction * Index{stride});
      legs[leg].im = samples.has_high() ? *x : 0;
    });
  }

  template <int Radix>
  CRUNCH_INLINE void store(const Point (&legs)[Radix], int line, const ButterflySamples& samples) const {
    R* const out = own.out + own.start(line);
    const int stride = own.inner.value();
    if (plan.has_pairs) {
      return for_each_leg<Radix>(out, 1, samples.low, [&](int leg, R* x, int direction) CRUNCH_INLINED {
        const Point pair = direction > 0 ? legs[leg] : Point{legs[leg].im, legs[leg].re};
        *reinterpret_cast<Packet<R, 2>*>(direction > 0 ? x : x - 1) = {{pair.re, pair.im}};
      });
    }
    for_each_leg<Radix>(out, stride, samples.low, [&](int leg, R* x, int direction) CRUNCH_INLINED {
      if (samples.has_low()) *x = legs[leg].re;
      advance(x, direction * Index{stride});
      if (samples.has_high()) *x = legs[leg].im;
    });
  }

  template <int Radix>
  CRUNCH_INLINE static void turn_round(Point (&legs)[Radix], const ButterflySamples& samples) {
    CRUNCH_UNROLL
    for (int leg = 0; leg < Radix; ++leg) {
      const R re = legs[leg].re;
      R& im = legs[Radix - 1 - leg].im;
      legs[leg].re = samples.is_mirrored ? im : re;
      im = samples.is_mirrored ? re : im;
    }
  }

  template <int Radix>
  CRUNCH_INLINE void negate_odd_samples(Point (&legs)[Radix], const ButterflySamples& samples) const {
    if (!plan.is_sine) return;
    const R up = (samples.low & 1) == 0 ? 1 : -1;
    CRUNCH_UNROLL
    for (int leg = 0; leg < Radix; ++leg) legs[leg] = conj(legs[leg]) * (2 * leg < Radix ? up : -up);
  }

  /// Several lanes share a butterfly, and each finds the samples that it needs.
  CRUNCH_INLINE void prime_pass(const Worker& lane) const {
    CRUNCH_ROLLED
    for (int index = lane.rank; index < pass.team_butterflies * lanes_per_butterfly(pass.radix);
         index += lane.count) {
      own.locate(index % pass.team_butterflies, pass.step,
                 [&](int line, int b) CRUNCH_INLINED { prime_part(line, b, index / pass.team_butterflies); });
    }
  }

  CRUNCH_INLINE void prime_part(int line, int b, int part) const {
    const Division place = plan.complex_columns.divide(b);
    const bool is_whole = 2 * place.remainder + 1 < plan.width;
    const Index start = own.start(line);
    // The sample in the real or the imaginary part of a leg.
    const auto sample = [&](int leg, int side) CRUNCH_INLINED {
      const int j = 2 * ((place.quotient + leg * pass.span) * plan.width + place.remainder) + side;
      return std::min(j, 2 * plan.length.value() - 1 - j);
    };
    const auto offset = [&](int j) CRUNCH_INLINED { return start + Index{j} * own.inner.value(); };
    const auto with_sign = [&](int j, R x) CRUNCH_INLINED { return plan.is_sine && (j & 1) != 0 ? -x : x; };
    const auto twiddled = [&](int leg, const Point& point) CRUNCH_INLINED {
      if (leg == 0 || pass.span == 1) return point;
      return point * read_only(plan.pass_twiddles + pass.twiddles + (leg - 1) * pass.span + place.quotient);
    };
    Point* const points = own.points(line) + b;
    if constexpr (Transposed) {
      const auto put = [&](int j, R x) CRUNCH_INLINED { own.out[offset(j)] = with_sign(j, x); };
      prime_butterfly(
          pass.radix, part, plan.pass_twiddles,
          [&](int leg) CRUNCH_INLINED { return twiddled(leg, points[leg * plan.leg_step]); },
          [&](int leg, const Point& point) CRUNCH_INLINED {
            put(sample(leg, 0), point.re);
            if (is_whole) put(sample(leg, 1), -point.im);
          });
    } else {
      const auto get = [&](int j) CRUNCH_INLINED { return with_sign(j, own.in[offset(j)]); };
      prime_butterfly(
          pass.radix, part, plan.pass_twiddles,
          [&](int leg)
              CRUNCH_INLINED { return Point{get(sample(leg, 0)), is_whole ? get(sample(leg, 1)) : 0}; },
          [&](int leg, const Point& point)
              CRUNCH_INLINED { points[leg * plan.leg_step] = twiddled(leg, point); });
    }
  }
};

}  // namespace crunch::detail
