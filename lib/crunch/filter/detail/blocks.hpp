#pragma once

// Overlap-save. The product of two transforms of N points is that of a circular convolution, which equals the
// linear one from point `lead` on, if the filter reaches no further back than that. So each window of N
// samples yields N - lead outputs, and the next one begins that much later.
//
// Real taps keep the parts of a complex signal apart. So a block of a real recording is two successive
// windows, as the real and the imaginary part of one transform.

#include "crunch/fft/fft.hpp"
#include "crunch/filter/detail/convolver.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch::detail {

/// The points of one block's transform.
template <class T>
struct BlockInput {
  const T* x;
  Inside there;
  /// The positions from the first window to the second.
  int hop;

  [[nodiscard]] CRUNCH_INLINE T sample(int i) const { return there.has(i) ? read_only(x + i) : T{}; }

  CRUNCH_INLINE Complex<Real<T>> operator()(int i) const {
    if constexpr (is_complex<T>) {
      return sample(i);
    } else {
      return {sample(i), sample(i + hop)};
    }
  }
};

/// Takes output j of each window of a block, if the call wants it.
template <class T>
struct BlockOutput {
  T* y;
  Inside wanted;
  /// The outputs from the first window to the second.
  int run;

  CRUNCH_INLINE void operator()(int j, const Complex<Real<T>>& value) const {
    if constexpr (is_complex<T>) {
      if (wanted.has(j)) y[j] = value;
    } else {
      if (wanted.has(j)) y[j] = value.re;
      if (wanted.has(j + run)) y[j + run] = value.im;
    }
  }
};

/// Where the blocks of a call lie.
template <class T>
struct Blocks {
  Blocks(const FilterOptions& options, const FilterPlan& plan, const FilterCall<T>& call)
      : rows(call.rows()),
        length(static_cast<int>(plan.length)),
        lead(static_cast<int>(plan.lead)),
        block(static_cast<int>(plan.block)),
        run(is_complex<T> ? block : block / 2),
        down(static_cast<int>(options.down)),
        offset(options.offset) {}

  FilterRows<T> rows;
  int length;
  int lead;
  int block;
  int run;
  Divisor down;
  Index offset;

  [[nodiscard]] CRUNCH_INLINE int hop() const { return is_complex<T> ? 0 : run * down.value(); }

  /// The position of the block's first point.
  [[nodiscard]] CRUNCH_INLINE Index start(const FilterAt& at) const {
    return at[at_part] * block * down.value() + offset - lead;
  }

  /// The windows that begin with this sample of the recording.
  [[nodiscard]] CRUNCH_INLINE BlockInput<T> input(const FilterAt& at, Index sample) const {
    const Index first = sample - rows.first_sample;
    return {rows.x + at[at_samples] + first, {first, rows.samples, length + hop()}, hop()};
  }

  [[nodiscard]] CRUNCH_INLINE BlockOutput<T> output(const FilterAt& at) const {
    const Index first = at[at_part] * block - rows.first_output;
    return {rows.y + at[at_outputs] + first, {first, rows.outputs, block}, run};
  }
};

/// The transforms of a call's filters, `[filter][piece][length]`, divided by their length.
template <class R>
class Responses {
 public:
  Responses(const FilterOptions& options, const FilterPlan& plan, const Machine& machine);

  [[nodiscard]] Index bytes(Index filters) const;
  void reserve(const ExecutionSpace& space, Index filters);

  /// Queues their computation, and returns the strides that lead from a recording to its own.
  [[nodiscard]] Shape compute(const ExecutionSpace& space, const Planes<const R>& taps) const;

  [[nodiscard]] const Complex<R>* data() const { return values_.data(); }

 private:
  Index taps_;
  FilterPlan plan_;
  Fft<R> fft_;
  Buffer<Complex<R>> values_;
};

}  // namespace crunch::detail
