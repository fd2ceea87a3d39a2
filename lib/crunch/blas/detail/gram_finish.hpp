#pragma once

#include "crunch/blas/detail/scaling.hpp"
#include "crunch/blas/gram.hpp"
#include "crunch/team/detail/staging.hpp"

namespace crunch::detail {

/// Writes an element of the lower triangle, and its mirror image.
template <class T, class Product = T>
struct GramFinish {
  Scaling<T, Product> scaling;
  Triangle triangle;
  bool hermitian;
  T* out;
  std::array<Index, 2> c_strides;
  std::array<Index, 2> out_strides;

  CRUNCH_INLINE void operator()(Index c_offset, Index out_offset, int i, int j, Product sum) const {
    if (triangle == Triangle::upper) {
      sum = mirror(sum);
      const int row = j;
      j = i;
      i = row;
    }
    const Layout<Index, 2> c{c_offset, c_strides};
    const Layout<Index, 2> place{out_offset, out_strides};
    if constexpr (is_complex<T>) sum.im = hermitian && i == j ? 0 : sum.im;
    T value = scaling(sum, c({i, j}));
    if constexpr (is_complex<T>) value.im = hermitian && i == j ? 0 : value.im;
    out[place({i, j})] = value;
    if (i == j) return;
    if (triangle == Triangle::full) {
      out[place({j, i})] = mirror(value);
    } else {
      out[place({j, i})] = scaling.addend != nullptr ? scaling.addend[c({j, i})] : T{};
    }
  }

  template <class Value>
  [[nodiscard]] CRUNCH_INLINE Value mirror(const Value& value) const {
    return hermitian ? conj(value) : value;
  }
};

}  // namespace crunch::detail
