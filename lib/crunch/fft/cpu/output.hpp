#pragma once

#include "crunch/fft/cpu/lines.hpp"

namespace crunch::detail {

/// Stores packs of bins as lines: rotated, and whole or as magnitudes.
template <class R>
class PackOutput {
 public:
  using Point = Complex<Pack<R>>;

  PackOutput(const Lines<R>& lines, Index length)
      : map_(map_of(lines.out, lines.out_map, length)),
        // The packs get their twiddles and magnitudes before they are stored.
        values_({.in = {}, .out = lines.out}, map_),
        direction_(lines.direction),
        twiddles_(lines.twiddles),
        keep_(lines.keep),
        count_(map_.step == 1 ? map_.length : length),
        distance_(lines.out.im == lines.out.re + 1 ? 2 : 1) {}

  /// It overwrites `points`.
  void scatter(const PackLines<R>& lines, Point* points) const {
    if (twiddles_.fine != nullptr) apply_twiddles(lines, points);
    if (keep_ == Keep::abs) take_magnitudes<Keep::abs>(points);
    if (keep_ == Keep::power) take_magnitudes<Keep::power>(points);
    const Direction<R> direction = keep_ == Keep::all ? direction_ : Direction<R>{};

    const bool lies_along =
        map_.step == 1 && map_.stride == distance_ && (distance_ == 2 || values_.im == nullptr);
    if (lies_along && count_ * distance_ >= width) {
      distance_ == 1 ? store_blocks<1>(lines, points, direction) : store_blocks<2>(lines, points, direction);
    } else if (const Neighbours neighbours = neighbours_of(lines, 1, map_, distance_);
               neighbours != Neighbours::apart) {
      scatter_across(lines, neighbours, points, direction);
    } else {
      for (unsigned k = 0; k < count_; ++k) by_values(lines, k, direction.leave(points[k]));
    }
  }

 private:
  static constexpr unsigned width = Pack<R>::width;

  void apply_twiddles(const PackLines<R>& lines, Point* points) const {
    for (unsigned k = 0; k < count_; ++k) {
      points[k] =
          points[k] * pack_of<R>([&](int l) { return twiddles_(k, static_cast<unsigned>(lines[l][2])); });
    }
  }

  /// Leaves them as the real parts.
  template <Keep Kept>
  void take_magnitudes(Point* points) const {
    const Direction<R> direction = direction_;
    const unsigned count = count_;
    for (unsigned k = 0; k < count; ++k) {
      R* const reals = reinterpret_cast<R*>(points + k);
      const auto bin = [&](unsigned l) { return direction.leave(Complex<R>{reals[l], reals[width + l]}); };
      R powers[width];
      int extremes = 0;
      for (unsigned l = 0; l < width; ++l) {
        powers[l] = norm(bin(l));
        extremes += magnitudes::is_ordinary_power(powers[l]) ? 0 : 1;
      }
      if (Kept == Keep::power) {
        std::copy_n(powers, width, reals);
      } else if (extremes == 0) {
        for (unsigned l = 0; l < width; ++l) reals[l] = std::sqrt(powers[l]);
      } else {
        for (unsigned l = 0; l < width; ++l) reals[l] = magnitudes::hypotenuse(bin(l));
      }
    }
  }

  void by_values(const PackLines<R>& lines, unsigned k, const Point& bin) const {
    for (unsigned l = 0; l < width; ++l) values_.sink(lines[l])(k, {bin.re.values[l], bin.im.values[l]});
  }

  template <int Distance>
  void store_blocks(const PackLines<R>& lines, const Point* points, Direction<R> direction) const {
    const Places places = values_.places;
    R* const out = values_.re;
    constexpr unsigned block = width / Distance;
    for_each_block(count_, block, [&](unsigned first) CRUNCH_INLINED {
      Pack<R> rows[width];
      CRUNCH_UNROLL
      for (unsigned i = 0; i < block; ++i) {
        const Point bin = direction.leave(points[places.point_at(first + i)]);
        rows[Distance * i] = bin.re;
        if constexpr (Distance == 2) rows[2 * i + 1] = bin.im;
      }
      transpose(rows);
      CRUNCH_UNROLL
      for (unsigned l = 0; l < width; ++l) rows[l].store(out + lines[l][1] + Distance * first);
    });
  }

  void scatter_across(const PackLines<R>& lines, Neighbours neighbours, const Point* points,
                      Direction<R> direction) const {
    const PackOutput own = *this;
    const Places& places = own.values_.places;
    const unsigned run = neighbours == Neighbours::combs ? width : 1;
    const unsigned origin = places.origin(lines[0]);
    const Index start = lines[0][1];
    for (unsigned k = 0; k < own.count_; ++k) {
      const unsigned point = origin + k * places.step;
      if (point >= places.length) return;
      const Point bin = direction.leave(points[k]);
      if (std::max(point, places(point)) + run <= places.length) {
        own.store_run(start + places(point) * own.map_.stride, bin);
      } else {
        by_values(lines, k, bin);
      }
    }
  }

  CRUNCH_INLINE void store_run(Index offset, const Point& bin) const {
    if (distance_ == 2) {
      zip<0>(bin).store(values_.re + offset);
      zip<1>(bin).store(values_.re + offset + width);
    } else {
      bin.re.store(values_.re + offset);
      if (values_.im != nullptr) bin.im.store(values_.im + offset);
    }
  }

  LineMap map_;
  PlanarOutput<R> values_;
  Direction<R> direction_;
  StepTwiddles<R> twiddles_;
  Keep keep_;
  /// Of the bins that may be stored.
  unsigned count_;
  /// 2 if the parts of a bin lie side by side, and else 1.
  int distance_;
};

}  // namespace crunch::detail
