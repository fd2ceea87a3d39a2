#pragma once

// What the launcher of a CircularFilter shares with its kernels.

#include <functional>

#include "crunch/fft/detail/lines.hpp"
#include "crunch/fft/detail/plans/mixed_plan.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

/// All that happens to a bin between the butterflies of the two transforms.
template <class R>
struct BinProduct {
  /// The scale of the forward transform. Its sign is -1 if the spectrum is conjugated.
  Direction<R> spectrum;
  R response_sign;
  bool response_first;

  [[nodiscard]] CRUNCH_INLINE Complex<R> operator()(const Complex<R>& bin, const Complex<R>& response) const {
    const Complex<R> a = spectrum.leave(bin);
    const Complex<R> b{response.re, response.im * response_sign};
    return response_first ? b * a : a * b;
  }

  /// Calls `body` with a copy whose order the compiler knows, which spares a choice for each bin.
  template <class Body>
  CRUNCH_INLINE void with_fixed_order(const Body& body) const {
    if (response_first) {
      body(BinProduct{spectrum, response_sign, true});
    } else {
      body(BinProduct{spectrum, response_sign, false});
    }
  }
};

/// The lines of one launch. A line is read and written as complex points, which for real transforms are
/// pairs of samples.
template <class R>
struct CircularLines {
  const R* x;
  const Complex<R>* h;
  R* out;
  /// The offsets of a line in those three.
  Batch<3> batch;
  /// The reals of `x` that make a point: 1 if it is real and the transforms are complex, and otherwise 2.
  int point_reals;
  /// The reals of a line of `x`. Zeros follow them.
  int stored_reals;
  /// Whether every point is stored, as an aligned complex number.
  bool is_whole;
  BinProduct<R> product;
  R inverse_scale;

  [[nodiscard]] CRUNCH_INLINE const Complex<R>* whole_input(const Offsets<3>& at) const {
    return reinterpret_cast<const Complex<R>*>(x + at[0]);
  }

  [[nodiscard]] CRUNCH_INLINE Complex<R> padded_input(const Offsets<3>& at, int point) const {
    const int first = point * point_reals;
    const R* const reals = x + at[0] + first;
    return {first < stored_reals ? reals[0] : R{0},
            point_reals == 2 && first + 1 < stored_reals ? reals[1] : R{0}};
  }

  [[nodiscard]] CRUNCH_INLINE Complex<R>* output(const Offsets<3>& at) const {
    return reinterpret_cast<Complex<R>*>(out + at[2]);
  }
};

/// For the kernel that holds a line's spectrum and offsets beside the scratch of its passes.
[[nodiscard]] inline MixedRequest circular_request(const FftPlan& plan, int point_bytes) {
  const int spectrum_bytes = static_cast<int>(plan.length | 1) * point_bytes;
  return {plan.radices, point_bytes, Walk::along, spectrum_bytes + int{sizeof(Offsets<3>)}};
}

/// Queues one kernel, and owns its tables. `roots` is null for complex transforms, and otherwise as in a
/// RealPlan.
template <class R>
using CircularLaunch =
    std::function<void(const ExecutionSpace& space, const CircularLines<R>& lines, const Complex<R>* roots)>;

/// For a `plan` that is fixed or mixed.
template <class R>
CRUNCH_GPU_CODE CircularLaunch<R> make_circular_launch(const ExecutionSpace& space, const FftPlan& plan,
                                                       const Machine& machine);

}  // namespace crunch::detail
