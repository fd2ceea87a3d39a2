#pragma once

#include "crunch/fft/cpu/lines.hpp"

namespace crunch::detail {

/// Loads lines into packs, padded, rotated and tapered.
template <class R>
class PackInput {
 public:
  using Point = Complex<Pack<R>>;

  PackInput(const Lines<R>& lines, Index length)
      : map_(map_of(lines.in, lines.in_map, length)),
        values_(lines, map_),
        direction_(lines.direction),
        length_(length),
        distance_(lines.in.im == lines.in.re + 1 ? 2 : 1),
        whole_(map_.stored / values_.values_per_place) {}

  void gather(const PackLines<R>& lines, Point* points) const {
    const bool lies_along =
        map_.step == 1 && map_.stride == distance_ && (distance_ == 2 || values_.im == nullptr);
    if (lies_along && whole_ * distance_ >= width) {
      gather_along(lines, points);
    } else if (const Neighbours neighbours = neighbours_of(lines, 0, map_, distance_);
               neighbours != Neighbours::apart) {
      gather_across(lines, neighbours, points);
    } else {
      for (unsigned i = 0; i < length_; ++i) points[i] = by_values(lines, i);
    }
  }

 private:
  static constexpr unsigned width = Pack<R>::width;

  [[nodiscard]] Point by_values(const PackLines<R>& lines, unsigned i) const {
    return direction_.enter(pack_of<R>([&](int l) { return values_.source(lines[l])(i); }));
  }

  /// `weights` are those of the real and of the imaginary parts.
  [[nodiscard]] CRUNCH_INLINE static Point tapered(const PlanarInput<R>& values, const Point& point,
                                                   const Point& weights) {
    return {point.re * weights.re, values.im != nullptr ? point.im * weights.im : point.im};
  }

  [[nodiscard]] CRUNCH_INLINE static Point weights_at(const PlanarInput<R>& values, unsigned place) {
    const R* const weights = values.window + place * values.values_per_place;
    return {Pack<R>(weights[0]), Pack<R>(weights[values.values_per_place - 1])};
  }

  void gather_along(const PackLines<R>& lines, Point* points) const {
    const Places places = values_.places;
    if (distance_ == 1) {
      values_.window != nullptr ? load_blocks<1, true>(lines, points) : load_blocks<1, false>(lines, points);
    } else {
      values_.window != nullptr ? load_blocks<2, true>(lines, points) : load_blocks<2, false>(lines, points);
    }
    const Point zero = direction_.enter(Point{Pack<R>(0), Pack<R>(0)});
    for (unsigned place = whole_; place < places.length; ++place) points[places.point_at(place)] = zero;
    // Half of a last pair.
    if (whole_ < values_.stored_re) points[whole_] = by_values(lines, whole_);
    if (map_.mirror == 0) return;
    points[0].im = zero.im;
    if (length_ % 2 == 0) points[length_ / 2].im = zero.im;
    for (unsigned i = places.length; i < length_; ++i) points[i] = conj(points[length_ - i]);
  }

  template <int Distance, bool Tapered>
  void load_blocks(const PackLines<R>& lines, Point* points) const {
    const PlanarInput<R> values = values_;
    const Direction<R> direction = direction_;
    constexpr unsigned block = width / Distance;
    for_each_block(whole_, block, [&](unsigned first) CRUNCH_INLINED {
      Pack<R> rows[width];
      CRUNCH_UNROLL
      for (unsigned l = 0; l < width; ++l)
        rows[l] = Pack<R>::load(values.re + lines[l][0] + Distance * first);
      transpose(rows);
      CRUNCH_UNROLL
      for (unsigned i = 0; i < block; ++i) {
        Point point{rows[Distance * i], Distance == 2 ? rows[Distance * i + Distance - 1] : Pack<R>(0)};
        if constexpr (Tapered) point = tapered(values, point, weights_at(values, first + i));
        points[values.places.point_at(first + i)] = direction.enter(point);
      }
    });
  }

  void gather_across(const PackLines<R>& lines, Neighbours neighbours, Point* points) const {
    const PlanarInput<R> values = values_;
    const Places places = values.places;
    const Direction<R> direction = direction_;
    const unsigned run = neighbours == Neighbours::combs ? width : 1;
    const unsigned origin = places.origin(lines[0]);
    for (unsigned i = 0; i < length_; ++i) {
      const unsigned point = origin + i * places.step;
      const unsigned place = places(point);
      const bool is_one_run = map_.mirror == 0 && place + run <= places.length;
      if (is_one_run && place + run <= whole_) {
        points[i] = direction.enter(load_run(values, lines[0][0], place, neighbours));
      } else if (is_one_run && place >= values.stored_re) {
        points[i] = direction.enter(Point{Pack<R>(0), Pack<R>(0)});
      } else {
        points[i] = by_values(lines, i);
      }
    }
  }

  [[nodiscard]] CRUNCH_INLINE Point load_run(const PlanarInput<R>& values, Index start, unsigned place,
                                             Neighbours neighbours) const {
    const Index offset = start + place * values.stride;
    const Point point = distance_ == 2
                            ? load_pairs(values.re + offset)
                            : Point{Pack<R>::load(values.re + offset),
                                    values.im != nullptr ? Pack<R>::load(values.im + offset) : Pack<R>(0)};
    if (values.window == nullptr) return point;
    if (neighbours == Neighbours::lines) return tapered(values, point, weights_at(values, place));
    const R* const weights = values.window + place * values.values_per_place;
    return tapered(values, point,
                   map_.paired ? load_pairs(weights) : Point{Pack<R>::load(weights), Pack<R>::load(weights)});
  }

  LineMap map_;
  PlanarInput<R> values_;
  Direction<R> direction_;
  unsigned length_;
  /// 2 if the parts of a point lie side by side, and else 1.
  int distance_;
  /// The places that have all their values.
  unsigned whole_;
};

}  // namespace crunch::detail
