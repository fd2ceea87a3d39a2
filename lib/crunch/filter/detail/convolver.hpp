#pragma once

// The ways to run a FilterPlan, on recordings whose samples are contiguous.

#include "crunch/filter/detail/sizes.hpp"
#include "crunch/filter/filter.hpp"
#include "crunch/team/detail/batch.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

template <class T>
inline constexpr Type filtered_type{sizeof(Real<T>) == 8, is_complex<T>};

/// A recording's offsets in the arrays of a call, and the number of a part of it: a tile or a block.
enum FilterOffset { at_samples, at_taps, at_outputs, at_part };
using FilterAt = Offsets<4>;

/// What kernels know of a call. Samples and outputs are numbered as in the whole recording.
template <class T>
struct FilterRows {
  const T* x;
  Index first_sample;
  Index samples;
  T* y;
  Index first_output;
  Index outputs;
};

template <class T>
struct FilterCall {
  Strided<const T> x;
  Planes<const Real<T>> taps;
  Strided<T> y;
  FilterPlace place;

  [[nodiscard]] FilterRows<T> rows() const {
    return {x.data, place.first_sample, x.shape.back(), y.data, place.first_output, y.shape.back()};
  }

  /// For each recording, the parts that hold an output of this call. Part p begins at output `p * size`.
  [[nodiscard]] BatchAxes<4> parts(Index size, const Shape& tap_strides) const {
    const Index first = place.first_output / size;
    Shape shape = y.shape;
    shape.back() = ceil_div(place.first_output + y.shape.back(), size) - first;
    std::array<Shape, 4> strides{x.strides, tap_strides, y.strides,
                                 coordinate_strides(shape.size(), std::ssize(shape) - 1)};
    for (const int array : {at_samples, at_taps, at_outputs}) strides[array].back() = 0;
    return BatchAxes<4>(shape, strides).from({0, 0, 0, first});
  }
};

/// The places among the first `most` that lie in an array of `extent`, if place 0 is its element `first`.
struct Inside {
  int begin;
  int end;

  CRUNCH_INLINE Inside(Index first, Index extent, int most)
      : begin(static_cast<int>(std::clamp<Index>(-first, 0, most))),
        end(static_cast<int>(std::clamp<Index>(extent - first, begin, most))) {}

  [[nodiscard]] CRUNCH_INLINE bool has(int place) const {
    return static_cast<unsigned>(place - begin) < static_cast<unsigned>(end - begin);
  }
};

/// `sample * tap + sum`, for a real tap on a complex sample too.
template <class T, class Tap>
CRUNCH_INLINE T add_product(const T& sample, const Tap& tap, const T& sum) {
  if constexpr (std::is_same_v<T, Tap>) {
    return mul_add(sample, tap, sum);
  } else {
    return {mul_add(sample.re, tap, sum.re), mul_add(sample.im, tap, sum.im)};
  }
}

template <class T>
class Convolver {
 public:
  Convolver() = default;
  Convolver(const Convolver&) = delete;
  Convolver& operator=(const Convolver&) = delete;
  virtual ~Convolver() = default;

  [[nodiscard]] virtual Index bytes(const FilterSizes& /*sizes*/) const { return 0; }
  virtual void reserve(const ExecutionSpace& /*space*/, const FilterSizes& /*sizes*/) {}
  virtual void run(const ExecutionSpace& space, const FilterCall<T>& call) const = 0;
};

template <class T>
using ConvolverPointer = std::unique_ptr<Convolver<T>>;

template <class T>
[[nodiscard]] ConvolverPointer<T> plain_sums(const FilterOptions& options, const Machine& machine);

template <class T>
CRUNCH_GPU_CODE ConvolverPointer<T> gpu_direct_sums(const FilterOptions& options, const Machine& machine);

/// Only in a build for a CPU.
template <class T>
[[nodiscard]] ConvolverPointer<T> cpu_direct_sums(const FilterOptions& options);

template <class T>
CRUNCH_GPU_CODE ConvolverPointer<T> gpu_blocks(const FilterOptions& options, const FilterPlan& plan,
                                               const Machine& machine);

/// Only in a build for a CPU.
template <class T>
[[nodiscard]] ConvolverPointer<T> cpu_blocks(const FilterOptions& options, const FilterPlan& plan,
                                             const Machine& machine);

template <class T>
[[nodiscard]] ConvolverPointer<T> blocks_in_memory(const FilterOptions& options, const FilterPlan& plan,
                                                   const Machine& machine);

}  // namespace crunch::detail
