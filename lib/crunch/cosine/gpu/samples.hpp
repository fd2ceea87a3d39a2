#pragma once

// A GPU's team moves the samples of its lines between global memory and their places among the points.

#include "crunch/cosine/gpu/team_lines.hpp"

namespace crunch::detail {

/// Calls `body(real, sample)` for each of the lane's samples, with its place in scratch and in `array`.
template <class R, class Element, class Body>
CRUNCH_INLINE void for_each_sample(const Worker& lane, const TeamLines<R>& own, Element* array,
                                   const Body& body) {
  const Makhoul& makhoul = own.lines.makhoul;
  const LaneGrid& grid = own.layout.samples;
  const auto [first_line, first] = grid(lane);
  const int step = (first % 2 == 0 ? 1 : -1) * (makhoul.is_paired() ? grid.along / 2 : grid.along);
  const Index stride = Index{grid.along} * own.lines.inner.value();
  CRUNCH_ROLLED
  for (int line = first_line; line < own.count; line += grid.across) {
    R* const reals = &own.points(line)->re;
    int place = makhoul.place(first);
    Element* sample = array + own.start(line) + Index{first} * own.lines.inner.value();
    CRUNCH_ROLLED
    for (int j = first; j < makhoul.length(); j += grid.along, place += step, sample += stride)
      body(reals + place, sample);
  }
}

template <class R>
CRUNCH_INLINE R sign_of_odd(const TeamLines<R>& own) {
  return own.lines.makhoul.is_sine() ? -1 : 1;
}

/// The samples x0 x1 x2 x3 of a quad are the point (x0, x2), and as far from the end the point (x3, x1).
template <class R>
struct QuadPoints {
  Complex<R>& even;
  Complex<R>& odd;

  CRUNCH_INLINE static QuadPoints of(const TeamLines<R>& own, int quad) {
    const auto [line, j] = own.layout.quads.divide(quad);
    return {own.points(line)[j], own.points(line)[2 * own.layout.quads.value() - 1 - j]};
  }
};

/// A lane gets several quads before it puts any, to have their loads in flight together.
template <class R>
CRUNCH_INLINE void load_quads(const Worker& lane, const TeamLines<R>& own) {
  constexpr int depth = 4;
  const auto* const quads = reinterpret_cast<const Quad<R>*>(own.lines.in + own.start(0));
  const R sign = sign_of_odd(own);
  CRUNCH_ROLLED
  for (int first = lane.rank; first < own.quad_count(); first += depth * lane.count) {
    Quad<R> loaded[depth];
    CRUNCH_UNROLL
    for (int i = 0; i < depth; ++i) loaded[i] = quads[std::min(first + i * lane.count, own.quad_count() - 1)];
    CRUNCH_UNROLL
    for (int i = 0; i < depth; ++i) {
      if (first + i * lane.count >= own.quad_count()) break;
      const QuadPoints<R> points = QuadPoints<R>::of(own, first + i * lane.count);
      points.even = {loaded[i].values[0], loaded[i].values[2]};
      points.odd = {sign * loaded[i].values[3], sign * loaded[i].values[1]};
    }
  }
}

template <class R>
CRUNCH_INLINE void load_samples(const Worker& lane, const TeamLines<R>& own) {
  if (own.layout.has_quads) return load_quads(lane, own);
  const R* const in = own.lines.in;
  for_each_sample(lane, own, in, [](R* real, const R* sample) CRUNCH_INLINED { copy_async(real, sample); });
  if (!own.lines.makhoul.is_paired())
    for_each_sample(lane, own, in, [](R* real, const R* /*sample*/) CRUNCH_INLINED { real[1] = 0; });
  await_copies();
  if (own.lines.makhoul.is_sine() && own.layout.samples(lane).index % 2 == 1)
    for_each_sample(lane, own, in, [](R* real, const R* /*sample*/) CRUNCH_INLINED { *real = -*real; });
}

template <class R>
CRUNCH_INLINE void store_samples(const Worker& lane, const TeamLines<R>& own) {
  if (!own.layout.has_quads) {
    const R sign = own.layout.samples(lane).index % 2 == 1 ? sign_of_odd(own) : 1;
    return for_each_sample(lane, own, own.lines.out,
                           [&](const R* real, R* sample) CRUNCH_INLINED { *sample = sign * *real; });
  }
  auto* const quads = reinterpret_cast<Quad<R>*>(own.lines.out + own.start(0));
  const R sign = sign_of_odd(own);
  for_each_index(lane, own.quad_count(), [&](int i) CRUNCH_INLINED {
    const QuadPoints<R> points = QuadPoints<R>::of(own, i);
    const Complex<R> even = points.even;
    const Complex<R> odd = points.odd;
    quads[i] = {{even.re, sign * odd.im, even.im, sign * odd.re}};
  });
}

}  // namespace crunch::detail
