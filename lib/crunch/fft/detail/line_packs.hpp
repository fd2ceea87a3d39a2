#pragma once

#include "crunch/fft/detail/access.hpp"
#include "crunch/team/pack.hpp"

namespace crunch::detail {

/// Moves lines between memory and SIMD packs, one line to each element of a pack.
template <class R>
class LinePacks {
 public:
  static constexpr int width = Pack<R>::width;
  using Places = std::array<LineOffsets, width>;
  using Point = Complex<Pack<R>>;

  LinePacks(const Lines<R>& lines, Index length)
      : access_(lines, length),
        direction_(lines.direction),
        twiddles_(lines.twist),
        in_interleaved_(is_interleaved(lines.in) && lines.in.shape.back() == length),
        out_interleaved_(is_interleaved(lines.out) && lines.out.shape.back() == length) {}

  void gather(const Places& places, Point* points) const {
    const Direction<R> direction = direction_;
    if (in_interleaved_ && access_.in_stride == 2 && access_.length >= block) {
      for_each_block([&](int first) CRUNCH_INLINED {
        Pack<R> rows[width];
        CRUNCH_UNROLL
        for (int l = 0; l < width; ++l) rows[l] = Pack<R>::load(access_.in_re + places[l][0] + 2 * first);
        transpose(rows);
        CRUNCH_UNROLL
        for (int i = 0; i < block; ++i)
          points[first + i] = direction.enter(Point{rows[2 * i], rows[2 * i + 1]});
      });
    } else if (in_interleaved_ && side_by_side(places, 0)) {
      for (int i = 0; i < access_.length; ++i) {
        const R* const run = access_.in_re + places[0][0] + i * access_.in_stride;
        points[i] = direction.enter(unzip(Pack<R>::load(run), Pack<R>::load(run + width)));
      }
    } else {
      for (int i = 0; i < access_.length; ++i) {
        points[i] = direction.enter(pack_of([&](int l) { return access_.source(places[l])(i); }));
      }
    }
  }

  void scatter(const Places& places, Point* points) const {
    const Direction<R> direction = direction_;
    if (twiddles_.fine != nullptr) apply_twiddles(places, points);
    if (out_interleaved_ && access_.out_stride == 2 && access_.length >= block) {
      for_each_block([&](int first) CRUNCH_INLINED {
        Pack<R> rows[width];
        CRUNCH_UNROLL
        for (int k = 0; k < block; ++k) {
          const Point bin = direction.leave(points[first + k]);
          rows[2 * k] = bin.re;
          rows[2 * k + 1] = bin.im;
        }
        transpose(rows);
        CRUNCH_UNROLL
        for (int l = 0; l < width; ++l) rows[l].store(access_.out_re + places[l][1] + 2 * first);
      });
    } else if (out_interleaved_ && side_by_side(places, 1)) {
      for (int k = 0; k < access_.length; ++k) {
        R* const run = access_.out_re + places[0][1] + k * access_.out_stride;
        const Point bin = direction.leave(points[k]);
        zip<0>(bin).store(run);
        zip<1>(bin).store(run + width);
      }
    } else {
      for (int k = 0; k < access_.kept; ++k) {
        const Point bin = direction.leave(points[k]);
        for (int l = 0; l < width; ++l) access_.sink(places[l])(k, {bin.re.values[l], bin.im.values[l]});
      }
    }
  }

 private:
  /// The points of one line in one pack.
  static constexpr int block = width / 2;

  /// The last block overlaps the one before it.
  template <class Body>
  CRUNCH_INLINE void for_each_block(const Body& body) const {
    for (int first = 0; first < access_.length; first += block) body(std::min(first, access_.length - block));
  }

  static bool side_by_side(const Places& places, int operand) {
    for (int l = 1; l < width; ++l) {
      if (places[l][operand] != places[0][operand] + Index{2} * l) return false;
    }
    return true;
  }

  template <class ValueOf>
  CRUNCH_INLINE static Point pack_of(const ValueOf& value_of) {
    Complex<R> values[width];
    for (int l = 0; l < width; ++l) values[l] = value_of(l);
    const R* const reals = reinterpret_cast<const R*>(values);
    return unzip(Pack<R>::load(reals), Pack<R>::load(reals + width));
  }

  void apply_twiddles(const Places& places, Point* points) const {
    for (int k = 0; k < access_.length; ++k) {
      points[k] =
          points[k] * pack_of([&](int l) { return twiddles_(k, static_cast<unsigned>(places[l][2])); });
    }
  }

  Planar<R> access_;
  Direction<R> direction_;
  StepTwiddles<R> twiddles_;
  bool in_interleaved_;
  bool out_interleaved_;
};

}  // namespace crunch::detail
