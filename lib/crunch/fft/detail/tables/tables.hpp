#pragma once

#include <vector>

#include "crunch/fft/detail/tables/unit_root.hpp"
#include "crunch/fft/lazy_window.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/detail/instructions/read_only.hpp"

namespace crunch {

/// Appends what `twiddle` reads for a pass of `radix` over `span` positions.
template <class R>
void append_twiddles(std::vector<Complex<R>>& table, int radix, int span);

/// Every n-th root of unity on the device, to a rounding error of double, from two tables of about the
/// square root of n. Large tables are filled from it, so planning spends no time on trigonometry.
class Roots {
 public:
  struct Lookup {
    const c128* coarse;
    /// The fine root minus one: added as a small correction, it loses no digits.
    const c128* fine;
    int fine_bits;

    /// exp(-2 pi i k / n), for k below n.
    CRUNCH_INLINE c128 operator()(Index k) const {
      const c128 root = read_only(coarse + (k >> fine_bits));
      return root + root * read_only(fine + (k & ((Index{1} << fine_bits) - 1)));
    }
  };

  Roots(const ExecutionSpace& space, Index n);

  [[nodiscard]] Lookup lookup() const { return {coarse_.data(), fine_.data(), fine_bits_}; }

 private:
  int fine_bits_;
  Buffer<c128> coarse_;
  Buffer<c128> fine_;
};

/// The table `[rows][columns]` of the n-th roots of unity to the power `step * row * column`.
template <class R>
[[nodiscard]] Buffer<Complex<R>> root_products(const ExecutionSpace& space, Index n, Index rows,
                                               Index columns, Index step);

/// The first `count` of the n-th roots of unity.
template <class R>
[[nodiscard]] Buffer<Complex<R>> root_table(const ExecutionSpace& space, Index n, Index count);

/// The weights of `window` times `scale`, and then zeros up to `size`.
template <class R>
[[nodiscard]] Buffer<R> window_table(const ExecutionSpace& space, const LazyWindow& window, Index size,
                                     double scale = 1);

}  // namespace crunch
