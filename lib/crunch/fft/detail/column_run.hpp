#pragma once

// The neighbouring points that one lane takes in a light pass: one on a GPU, and a SIMD pack of them on a
// CPU.

#include "crunch/team/detail/instructions/read_only.hpp"
#include "crunch/team/space.hpp"

#ifndef KOKKOS_ENABLE_CUDA
#include "crunch/fft/cpu/lines.hpp"
#endif

namespace crunch::detail {

#ifdef KOKKOS_ENABLE_CUDA

template <class R>
struct ColumnRun {
  using Value = Complex<R>;
  static constexpr int width = 1;

  CRUNCH_INLINE static Value load(const Complex<R>* first) { return *first; }
  CRUNCH_INLINE static Value load_table(const Complex<R>* first) { return read_only(first); }
  CRUNCH_INLINE static void store(Complex<R>* first, const Value& value) { *first = value; }
  CRUNCH_INLINE static Complex<R> point(const Value& value, int /*place*/) { return value; }

  template <class PointAt>
  CRUNCH_INLINE static Value gather(const PointAt& point_at) {
    return point_at(0);
  }
};

#else

template <class R>
struct ColumnRun {
  using Value = Complex<Pack<R> >;
  static constexpr int width = Pack<R>::width;

  CRUNCH_INLINE static Value load(const Complex<R>* first) { return load_pairs(&first->re); }
  CRUNCH_INLINE static Value load_table(const Complex<R>* first) { return load(first); }
  CRUNCH_INLINE static void store(Complex<R>* first, const Value& value) {
    zip<0>(value).store(&first->re);
    zip<1>(value).store(&first->re + width);
  }
  CRUNCH_INLINE static Complex<R> point(const Value& value, int place) {
    return {value.re.values[place], value.im.values[place]};
  }

  template <class PointAt>
  static Value gather(const PointAt& point_at) {
    return pack_of<R>(point_at);
  }
};

#endif

}  // namespace crunch::detail
