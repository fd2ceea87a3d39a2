#pragma once

#include <cstddef>

#include "crunch/core/element.hpp"

namespace crunch {

/// A stored value that means "nothing was recorded here".
struct GapMark {
  bool present = false;
  bool replaced = false;
  double replacement = 0;
  /// The element as stored, so that 64-bit integers compare exactly.
  std::byte stored[16]{};
};

/// How a dataset's stored elements become its values.
struct Unpacking {
  Element element{};
  double scale = 1;
  double offset = 0;
  /// The `_FillValue` attribute, and the dataset's own fill value.
  GapMark marks[2]{};

  [[nodiscard]] bool is_plain() const {
    return scale == 1 && offset == 0 && !marks[0].present && !marks[1].present;
  }
};

/// Applies an Unpacking to elements whose numbers have the type `S`, on the host or on the device.
template <class S>
class Unpacker {
 public:
  explicit Unpacker(const Unpacking& unpacking) : unpacking_(unpacking) {
    for (int m = 0; m < 2; ++m) std::memcpy(marks_[m], unpacking.marks[m].stored, sizeof marks_[m]);
  }

  /// Writes the parts of one element to `out`, and returns whether it is a gap.
  template <class R>
  CRUNCH_INLINE bool operator()(const S* in, R* out) const {
    const bool two = unpacking_.element.is_complex;
    bool gap = false;
    double re = static_cast<double>(value_of(in[0])) * unpacking_.scale + unpacking_.offset;
    double im = two ? static_cast<double>(value_of(in[1])) * unpacking_.scale : 0;
    for (int m = 0; m < 2; ++m) {
      const GapMark& mark = unpacking_.marks[m];
      if (!mark.present || !same(in[0], marks_[m][0]) || (two && !same(in[1], marks_[m][1]))) continue;
      gap = true;
      if (mark.replaced) re = im = mark.replacement;
    }
    out[0] = static_cast<R>(re);
    if (two) out[1] = static_cast<R>(im);
    return gap;
  }

 private:
  /// NaN is a common mark, and equals nothing.
  static CRUNCH_INLINE bool same(S a, S b) {
    const auto x = value_of(a);
    const auto y = value_of(b);
    return x == y || (x != x && y != y);
  }

  Unpacking unpacking_;
  S marks_[2][2]{};
};

}  // namespace crunch
