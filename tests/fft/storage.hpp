#pragma once

#include "crunch/core/strided.hpp"
#include "team/samples.hpp"

namespace crunch::test {

/// Where the reals of an `[outer, inner, points]` array lie in one buffer.
struct Storage {
  Shape strides;
  Index re;
  /// Negative for real values.
  Index im;
  Index size;

  /// The axes in any order, with or without gaps, interleaved or split.
  static Storage draw(Random& random, const Shape& shape, bool complex, bool split) {
    Storage storage{Shape(3), 0, -1, complex && !split ? 2 : 1};
    const Index innermost = random.between(0, 2);
    for (Index turn = 0; turn < 3; ++turn) {
      const Index axis = (innermost + turn) % 3;
      storage.strides[axis] = storage.size * (random.between(0, 3) == 0 ? 2 : 1);
      storage.size = storage.strides[axis] * (shape[axis] + random.between(0, 1));
    }
    if (complex) storage.im = split ? std::exchange(storage.size, 2 * storage.size) : 1;
    return storage;
  }

  template <class R>
  [[nodiscard]] Planes<R> planes_in(R* data, const Shape& shape) const {
    return {data + re, im < 0 ? nullptr : data + im, shape, strides};
  }

  /// The dense `values` in this storage, and NaN in the gaps.
  template <class T>
  [[nodiscard]] std::vector<Real<T>> holding(const std::vector<T>& values, const Shape& shape) const {
    std::vector<Real<T>> reals = poison<Real<T>>(size);
    for (Index i = 0; i < std::ssize(values); ++i) {
      const Index at = i / shape[2] / shape[1] * strides[0] + i / shape[2] % shape[1] * strides[1] +
                       i % shape[2] * strides[2];
      const auto value = scalar_cast<Complex<Real<T>>>(values[i]);
      reals[at + re] = value.re;
      if (im >= 0) reals[at + im] = value.im;
    }
    return reals;
  }
};

}  // namespace crunch::test
