#pragma once

#include <utility>

#include "crunch/core/shape.hpp"

namespace crunch {

/// An array that someone else owns, as NumPy describes one. Strides count elements; a stride of zero
/// repeats an operand along that axis. This is the launchers' currency: it stays on the host, while
/// `data` points into the execution space's memory.
template <class T>
struct Strided {
  T* data = nullptr;
  Shape shape;
  Shape strides;

  /// The same array with its last two axes exchanged.
  [[nodiscard]] Strided transposed() const {
    Strided result = *this;
    std::swap(result.shape.end()[-2], result.shape.end()[-1]);
    std::swap(result.strides.end()[-2], result.strides.end()[-1]);
    return result;
  }

  [[nodiscard]] Strided<const T> as_const() const { return {data, shape, strides}; }
};

template <class T>
[[nodiscard]] Strided<T> dense(T* data, Shape shape) {
  Shape strides = dense_strides(shape);
  return {data, std::move(shape), std::move(strides)};
}

/// A real or complex array, seen as a real and an imaginary plane with common strides, which count
/// reals. Interleaved, split and real storage are its three cases; `im` is null for the last.
template <class R>
struct Planes {
  R* re = nullptr;
  R* im = nullptr;
  Shape shape;
  Shape strides;

  [[nodiscard]] Planes<const R> as_const() const { return {re, im, shape, strides}; }
};

/// The planes of a real or an interleaved complex array.
template <class T>
[[nodiscard]] auto planes(const Strided<T>& array) {
  using R = std::conditional_t<std::is_const_v<T>, const Real<T>, Real<T>>;
  Planes<R> result{reinterpret_cast<R*>(array.data), nullptr, array.shape, array.strides};
  if constexpr (is_complex<T>) {
    result.im = result.re + 1;
    for (Index& stride : result.strides) stride *= 2;
  }
  return result;
}

}  // namespace crunch
