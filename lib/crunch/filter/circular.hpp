#pragma once

#include <memory>
#include <string>

#include "crunch/core/strided.hpp"
#include "crunch/fft/options.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"

namespace crunch {

/// `ifft(fft(x, length) * h)`, or with `is_real`, `irfft(rfft(x, length) * h, length)`.
struct CircularOptions {
  Index length = 1;
  bool is_real = false;
  Norm forward_norm = Norm::backward;
  Norm inverse_norm = Norm::backward;
  /// With one of these the result is a correlation.
  bool conjugates_spectrum = false;
  bool conjugates_response = false;
  /// `h * fft(x)`, whose imaginary part is rounded differently.
  bool response_first = false;

  [[nodiscard]] Index bins() const { return is_real ? length / 2 + 1 : length; }
};

/// Whether lines of this length are of the kind that a GPU filters in one kernel: short enough for a team,
/// and without a large prime factor. The card and the precision have the last word.
[[nodiscard]] bool is_worth_fusing(const CircularOptions& options);

/// Filters lines in the frequency domain, in `float` or `double`. The result has the bits of an `Fft`, a
/// product and another `Fft`. Where a line fits a team, it is read once and written once.
template <class R>
class CircularFilter {
 public:
  /// Plans, and touches no device memory. The lines will have so many `samples`, which are cropped or padded
  /// to the length.
  CircularFilter(Index samples, const CircularOptions& options, const Machine& machine = this_machine());
  CircularFilter(CircularFilter&&) noexcept;
  CircularFilter& operator=(CircularFilter&&) noexcept;
  ~CircularFilter();

  /// The memory that the plan holds, tables included, after `reserve(space, lines)`.
  [[nodiscard]] Index bytes(Index lines) const;

  /// Builds the tables, and allocates the work space for so many lines.
  void reserve(const ExecutionSpace& space, Index lines);

  /// Queues the filter along the last axis, whose values lie side by side in each array. `h` has the batch
  /// axes of `x`, with a stride of zero where lines share it. `out` overlaps neither. Complex arrays are
  /// interleaved, and each line of `out` begins at the alignment of a complex number.
  void operator()(const ExecutionSpace& space, const Planes<const R>& x, const Strided<const Complex<R>>& h,
                  const Planes<R>& out) const;

  [[nodiscard]] std::string describe() const;

 private:
  class Steps;
  std::unique_ptr<Steps> steps_;
};

}  // namespace crunch
