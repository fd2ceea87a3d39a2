#pragma once

// How kernels reach the Lines of a launch. An access turns the offsets of a line into the functors that
// `team_fft` wants: `source(at)(i)` and `sink(at)(k, value)`.

#include <limits>

#include "crunch/fft/detail/lines.hpp"
#include "crunch/fft/detail/plans/fixed_plan.hpp"
#include "crunch/team/detail/batch.hpp"

namespace crunch::detail {

/// The offsets of a line, in reals, in the input and in the output, and then its column for StepTwiddles or
/// its origin for a LineMap.
using LineOffsets = Offsets<3>;

template <class R>
[[nodiscard]] bool is_interleaved(const Planes<R>& array) {
  const auto even = [](Index stride) { return stride % 2 == 0; };
  return array.im == array.re + 1 && reinterpret_cast<std::uintptr_t>(array.re) % (2 * sizeof(R)) == 0 &&
         std::all_of(array.strides.begin(), array.strides.end(), even);
}

/// Whether the points of a line are less than 2 GiB apart.
template <class R>
[[nodiscard]] bool is_near(const Planes<R>& array) {
  return std::abs(array.strides.back()) * Index{sizeof(R)} <= std::numeric_limits<int>::max();
}

/// Whether both arrays hold whole plain lines of aligned complex values.
template <class R>
[[nodiscard]] bool is_interleaved(const Lines<R>& lines) {
  return lines.is_plain() && is_near(lines.in) && is_near(lines.out) && is_interleaved(lines.in) &&
         is_interleaved(lines.out) && lines.in.shape == lines.out.shape;
}

template <class R>
[[nodiscard]] bool is_contiguous(const Planes<R>& array) {
  return is_interleaved(array) && array.strides.back() == 2;
}

template <class R>
[[nodiscard]] bool is_contiguous(const Lines<R>& lines) {
  return lines.is_plain() && is_contiguous(lines.in) && is_contiguous(lines.out);
}

/// Across, if in either array neighbouring lines are closer than the points of a line.
template <class R>
[[nodiscard]] Walk best_walk(const Lines<R>& lines) {
  for (std::size_t axis = 0; axis + 1 < lines.in.shape.size(); ++axis) {
    const auto closer = [&](const Shape& strides) {
      return std::abs(strides[axis]) < std::abs(strides.back());
    };
    if (lines.in.shape[axis] > 1 && (closer(lines.in.strides) || closer(lines.out.strides)))
      return Walk::across;
  }
  return Walk::along;
}

/// The lines, numbered in the order of the output. A comb has the offset of the line that it lies in.
template <class R>
[[nodiscard]] std::vector<Batch<3>> batches_of(const Lines<R>& lines) {
  const Shape shape = batch_shape(lines.in.shape, 1);
  const Shape columns = coordinate_strides(shape.size(), lines.twiddles.fine ? std::ssize(shape) - 1 : -1);
  const Shape& origins = lines.origins.empty() ? columns : lines.origins;
  const auto to_starts = [&](Shape strides, const LineMap& map) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (map.step > 1 && origins[axis] != 0) strides[axis] = 0;
    }
    return strides;
  };
  return BatchAxes<3>(shape, {to_starts(lines.in.strides, lines.in_map),
                              to_starts(lines.out.strides, lines.out_map), origins})
      .follow(lines.out.strides)
      .batches();
}

/// Complex values side by side, so every point is at a constant offset from the line's start.
template <class R>
struct Contiguous {
  explicit Contiguous(const Lines<R>& lines) : in(lines.in.re), out(lines.out.re) {}

  [[nodiscard]] CRUNCH_INLINE const Complex<R>* input(const LineOffsets& at) const {
    return reinterpret_cast<const Complex<R>*>(in + at[0]);
  }
  [[nodiscard]] CRUNCH_INLINE Complex<R>* output(const LineOffsets& at) const {
    return reinterpret_cast<Complex<R>*>(out + at[1]);
  }

  [[nodiscard]] CRUNCH_INLINE auto source(const LineOffsets& at) const {
    return [line = input(at)](int i) CRUNCH_INLINED { return line[i]; };
  }
  [[nodiscard]] CRUNCH_INLINE auto sink(const LineOffsets& at) const {
    return [line = output(at)](int k, const Complex<R>& bin) CRUNCH_INLINED { line[k] = bin; };
  }

  const R* in;
  R* out;
};

/// Complex values at a stride. That is an int, and in bytes, so an address is one multiply-add.
template <class R>
struct Interleaved : Contiguous<R> {
  explicit Interleaved(const Lines<R>& lines)
      : Contiguous<R>(lines),
        in_step(static_cast<int>(lines.in.strides.back() * Index{sizeof(R)})),
        out_step(static_cast<int>(lines.out.strides.back() * Index{sizeof(R)})) {}

  [[nodiscard]] CRUNCH_INLINE auto source(const LineOffsets& at) const {
    return [this, line = reinterpret_cast<const char*>(this->input(at))](int i)
               CRUNCH_INLINED { return *reinterpret_cast<const Complex<R>*>(line + Index{i} * in_step); };
  }
  [[nodiscard]] CRUNCH_INLINE auto sink(const LineOffsets& at) const {
    return [this, line = reinterpret_cast<char*>(this->output(at))](int k, const Complex<R>& bin)
               CRUNCH_INLINED { *reinterpret_cast<Complex<R>*>(line + Index{k} * out_step) = bin; };
  }

  int in_step;
  int out_step;
};

/// Interleaved, for the first half of a four-step transform.
template <class R>
struct Twiddled : Interleaved<R> {
  explicit Twiddled(const Lines<R>& lines)
      : Interleaved<R>(lines), twiddles(lines.twiddles), sign(lines.direction.sign) {}

  [[nodiscard]] CRUNCH_INLINE auto sink(const LineOffsets& at) const {
    return [this, output = Interleaved<R>::sink(at), column = static_cast<unsigned>(at[2])](
               int k, const Complex<R>& bin)
               CRUNCH_INLINED { output(k, bin * twiddles.signed_by(sign, k, column)); };
  }

  StepTwiddles<R> twiddles;
  R sign;
};

}  // namespace crunch::detail
