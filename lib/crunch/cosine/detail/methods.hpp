#pragma once

// What the launcher of a CosineTransform shares with its kernels.

#include <functional>

#include "crunch/cosine/cosine.hpp"
#include "crunch/cosine/detail/column_plan.hpp"
#include "crunch/cosine/detail/makhoul.hpp"
#include "crunch/fft/detail/plans/mixed_plan.hpp"
#include "crunch/team/gpu/linked.hpp"

namespace crunch::detail {

/// The lines of one launch.
template <class R>
struct CosineLines {
  Makhoul makhoul;
  const R* in;
  R* out;
  int count;
  /// The lines that lie side by side, which is also the stride along each.
  Divisor inner;

  [[nodiscard]] CRUNCH_INLINE Index start(int line) const {
    const Division place = inner.divide(line);
    return Index{place.quotient} * inner.value() * makhoul.length() + place.remainder;
  }

  /// From the start of a line to its y[0], and from there to y[1].
  [[nodiscard]] CRUNCH_INLINE Index first_bin() const {
    return makhoul.is_sine() ? Index{inner.value()} * (makhoul.length() - 1) : 0;
  }
  [[nodiscard]] CRUNCH_INLINE int bin_stride() const {
    return makhoul.is_sine() ? -inner.value() : inner.value();
  }
};

template <class R>
class CosineMethod {
 public:
  virtual ~CosineMethod() = default;
  [[nodiscard]] virtual Index bytes(LineCounts most) const = 0;
  virtual void reserve(const ExecutionSpace& space, LineCounts most) = 0;
  virtual void run(const ExecutionSpace& space, const CosineLines<R>& lines) const = 0;
  [[nodiscard]] virtual std::string describe() const = 0;
};

/// A GPU takes so many bytes of lines through work space at a time. With fewer, the gaps between kernels
/// show.
inline constexpr Index gpu_work_bytes = Index{64} << 20;

template <class R>
[[nodiscard]] std::unique_ptr<CosineMethod<R>> make_cosine_by_columns(const CosineOptions& options,
                                                                      const ColumnFactors& factors,
                                                                      const Machine& machine);

/// For a `long_column_width`.
template <class R>
CRUNCH_GPU_CODE std::unique_ptr<CosineMethod<R>> make_gpu_long_columns(const CosineOptions& options,
                                                                       int width, const Machine& machine);

/// For any length: the points go through work space in global memory, and an Fft transforms them.
template <class R>
[[nodiscard]] std::unique_ptr<CosineMethod<R>> make_cosine_in_memory(const CosineOptions& options,
                                                                     const Machine& machine);

/// Queues the one kernel that takes a line from its samples to its result, and owns its tables.
template <class R>
using CosineLaunch = std::function<void(const ExecutionSpace& space, const CosineLines<R>& lines)>;

/// Has `launch` transform strided lines as contiguous ones, as many at a time as `work` holds.
template <class R>
void run_transposed(const ExecutionSpace& space, const CosineLines<R>& lines, const Buffer<R>& work,
                    const Machine& machine, const CosineLaunch<R>& launch);

template <class R>
[[nodiscard]] CosineLaunch<R> make_cpu_packs(const ExecutionSpace& space, const Makhoul& makhoul,
                                             const Machine& machine);
template <class R>
[[nodiscard]] CosineLaunch<R> make_cpu_columns(const ExecutionSpace& space, const CosineOptions& options,
                                               const ColumnFactors& factors, const Machine& machine);
template <class R>
CRUNCH_GPU_CODE CosineLaunch<R> make_gpu_columns(const ExecutionSpace& space, const CosineOptions& options,
                                                 const ColumnFactors& factors, const Machine& machine);

}  // namespace crunch::detail
