#pragma once

// The accesses for lines with options. They pad, rotate and taper a line as it is loaded, and rotate it and
// take magnitudes as it is stored, so no option costs a pass over memory.
//
// A load is a few instructions without a branch. An option that is off is a range of no places, so that it
// only clears a predicate, and all of a lane's loads can be on their way together.

#include "crunch/core/magnitude.hpp"
#include "crunch/fft/detail/access.hpp"

namespace crunch::detail {

/// `map`, or if there is none what the array's shape implies for a transform of `length`.
template <class R>
[[nodiscard]] LineMap map_of(const Planes<R>& array, const LineMap& map, Index length) {
  if (map.length > 0) return map;
  const Index extent = array.shape.back();
  return {.length = extent,
          .stored = extent,
          .stride = array.strides.back(),
          .mirror = extent < length ? length : 0};
}

/// The arithmetic of a LineMap.
struct Places {
  explicit Places(const LineMap& map) : length(map.length), rotation(map.rotation), step(map.step) {}

  [[nodiscard]] CRUNCH_INLINE unsigned origin(const LineOffsets& at) const {
    return step > 1 ? static_cast<unsigned>(at[2]) : 0;
  }

  /// Of a point below `length`. Unless the sum passes the end, the difference wraps around to a huge number.
  CRUNCH_INLINE unsigned operator()(unsigned point) const {
    return std::min(point + rotation, point + rotation - length);
  }

  [[nodiscard]] CRUNCH_INLINE unsigned point_at(unsigned place) const {
    return std::min(place - rotation, place - rotation + length);
  }

  unsigned length;
  unsigned rotation;
  unsigned step;
};

/// The weight `index` of a window that has `count`, and 1 past its end.
template <class R>
CRUNCH_INLINE R weight_at(const R* window, unsigned index, unsigned count) {
  return index < count ? read_only(window + index) : R{1};
}

/// A real value to keep of a bin.
template <class R>
CRUNCH_INLINE R kept(Keep keep, const Complex<R>& bin) {
  if (keep == Keep::abs) return magnitudes::hypotenuse(bin);
  return keep == Keep::power ? norm(bin) : bin.re;
}

/// Whole lines of aligned values of the type `T`, which is real or complex.
template <class T>
struct ValueInput {
  using R = Real<T>;

  [[nodiscard]] static bool takes(const Lines<R>& lines, Index length) {
    const LineMap map = map_of(lines.in, lines.in_map, length);
    return !map.paired && map.mirror == 0 && is_near(lines.in) &&
           (is_complex<T> ? is_interleaved(lines.in) : lines.in.im == nullptr);
  }

  ValueInput(const Lines<R>& lines, Index length)
      : ValueInput(lines, map_of(lines.in, lines.in_map, length)) {}

  ValueInput(const Lines<R>& lines, const LineMap& map)
      : in(lines.in.re),
        window(lines.window),
        places(map),
        stride_bytes(static_cast<int>(map.stride * Index{sizeof(R)})),
        stored(map.stored),
        weighted(window != nullptr ? stored : 0) {}

  [[nodiscard]] CRUNCH_INLINE auto source(const void* line, unsigned origin) const {
    return [this, line = static_cast<const char*>(line), origin](int i) CRUNCH_INLINED {
      const unsigned place = places(origin + i * places.step);
      const T value = place < stored
                          ? *reinterpret_cast<const T*>(line + Index{static_cast<int>(place)} * stride_bytes)
                          : T{};
      return scalar_cast<Complex<R>>(value * weight_at(window, place, weighted));
    };
  }
  [[nodiscard]] CRUNCH_INLINE auto source(const LineOffsets& at) const {
    return source(in + at[0], places.origin(at));
  }

  const R* in;
  const R* window;
  Places places;
  int stride_bytes;
  unsigned stored;
  unsigned weighted;
};

/// Real values side by side, as the pairs that a real transform takes. They need no alignment.
template <class R>
struct PairInput {
  [[nodiscard]] static bool takes(const Lines<R>& lines) { return lines.in.strides.back() == 2; }

  explicit PairInput(const Lines<R>& lines)
      : in(lines.in.re),
        window(lines.window),
        stored(lines.in_map.length > 0 ? lines.in_map.stored : 2 * lines.in.shape.back()),
        weighted(window != nullptr ? stored : 0) {}

  [[nodiscard]] CRUNCH_INLINE auto source(const LineOffsets& at) const {
    return [this, line = in + at[0]](int i) CRUNCH_INLINED {
      const auto value = [&](int place) CRUNCH_INLINED {
        return (place < stored ? line[place] : R{}) * (place < weighted ? read_only(window + place) : R{1});
      };
      return Complex<R>{value(2 * i), value(2 * i + 1)};
    };
  }

  const R* in;
  const R* window;
  int stored;
  int weighted;
};

/// Every input that Lines can describe: split storage, pairs and half spectra too.
template <class R>
struct PlanarInput {
  PlanarInput(const Lines<R>& lines, Index length)
      : PlanarInput(lines, map_of(lines.in, lines.in_map, length)) {}

  PlanarInput(const Lines<R>& lines, const LineMap& map)
      : re(lines.in.re),
        im(lines.in.im),
        window(lines.window),
        places(map),
        stride(map.stride),
        mirror(map.mirror),
        values_per_place(map.paired ? 2 : 1),
        stored_re(ceil_div(map.stored, values_per_place)),
        stored_im(im != nullptr ? map.stored / values_per_place : 0),
        weighted(window != nullptr ? map.stored : 0) {}

  [[nodiscard]] CRUNCH_INLINE auto source(const LineOffsets& at) const {
    return [this, start = at[0], origin = places.origin(at)](int i) CRUNCH_INLINED {
      const unsigned point = origin + i * places.step;
      const bool is_mirrored = point >= places.length;
      // The spectrum of a real line is real at zero frequency and at Nyquist.
      const bool is_real = mirror > 0 && (point == 0 || 2 * point == mirror);
      const unsigned place = places(is_mirrored ? mirror - point : point);
      const Index offset = start + place * stride;
      const unsigned first = place * values_per_place;
      const R real = (place < stored_re ? re[offset] : R{}) * weight_at(window, first, weighted);
      const R imaginary = (place < stored_im && !is_real ? im[offset] : R{}) *
                          weight_at(window, first + values_per_place - 1, im != nullptr ? weighted : 0);
      return Complex<R>{real, is_mirrored ? -imaginary : imaginary};
    };
  }

  const R* re;
  const R* im;
  const R* window;
  Places places;
  Index stride;
  unsigned mirror;
  unsigned values_per_place;
  /// In places.
  unsigned stored_re;
  unsigned stored_im;
  /// In values.
  unsigned weighted;
};

/// Real values, or complex ones: aligned if `Split` is false, and else in any two planes.
template <class R, bool Split>
struct MappedOutput {
  [[nodiscard]] static bool takes(const Lines<R>& lines) {
    return Split || (is_near(lines.out) && (lines.out.im == nullptr || is_interleaved(lines.out)));
  }

  MappedOutput(const Lines<R>& lines, Index length)
      : MappedOutput(lines, map_of(lines.out, lines.out_map, length)) {}

  MappedOutput(const Lines<R>& lines, const LineMap& map)
      : re(lines.out.re),
        im(lines.out.im),
        places(map),
        stride_bytes(static_cast<Stride>(map.stride * Index{sizeof(R)})),
        twiddles(lines.twiddles),
        sign(lines.direction.sign),
        keep(lines.keep) {}

  [[nodiscard]] CRUNCH_INLINE auto sink(const LineOffsets& at) const {
    return [this, start = at[1], origin = places.origin(at), column = static_cast<unsigned>(at[2])](
               int k, Complex<R> bin) CRUNCH_INLINED {
      const unsigned point = origin + k * places.step;
      if (point >= places.length) return;
      if (twiddles.fine != nullptr) bin = bin * twiddles.signed_by(sign, k, column);
      const auto address = [&](R* plane) CRUNCH_INLINED {
        return reinterpret_cast<char*>(plane + start) + Index{static_cast<int>(places(point))} * stride_bytes;
      };
      if (im == nullptr) {
        *reinterpret_cast<R*>(address(re)) = kept(keep, bin);
      } else if constexpr (Split) {
        *reinterpret_cast<R*>(address(re)) = bin.re;
        *reinterpret_cast<R*>(address(im)) = bin.im;
      } else {
        *reinterpret_cast<Complex<R>*>(address(re)) = bin;
      }
    };
  }

  using Stride = std::conditional_t<Split, Index, int>;

  R* re;
  R* im;
  Places places;
  Stride stride_bytes;
  StepTwiddles<R> twiddles;
  R sign;
  Keep keep;
};

template <class R>
using ValueOutput = MappedOutput<R, false>;
template <class R>
using PlanarOutput = MappedOutput<R, true>;

/// An access of two halves.
template <class Input, class Output>
struct Mapped {
  Input input;
  Output output;

  template <class R>
  [[nodiscard]] static bool takes(const Lines<R>& lines, Index length) {
    return Input::takes(lines, length) && Output::takes(lines);
  }
  template <class R>
  [[nodiscard]] static Mapped of(const Lines<R>& lines, Index length) {
    return {{lines, length}, {lines, length}};
  }

  [[nodiscard]] CRUNCH_INLINE auto source(const LineOffsets& at) const { return input.source(at); }
  [[nodiscard]] CRUNCH_INLINE auto sink(const LineOffsets& at) const { return output.sink(at); }
};

/// For inputs of the type `T`.
template <class T>
using MappedValues = Mapped<ValueInput<T>, ValueOutput<Real<T>>>;

/// For all Lines.
template <class R>
using Planar = Mapped<PlanarInput<R>, PlanarOutput<R>>;

}  // namespace crunch::detail
