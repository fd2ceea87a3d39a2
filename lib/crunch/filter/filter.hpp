#pragma once

#include <memory>

#include "crunch/core/strided.hpp"
#include "crunch/filter/plan.hpp"
#include "crunch/team/buffer.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/views.hpp"

namespace crunch {
namespace detail {
template <class T>
class Convolver;
}

/// The most that one call of a Filter is given.
struct FilterSizes {
  Index recordings = 1;
  /// The rows of taps that are not repeats of another.
  Index filters = 1;
  Index samples = 0;
  Index outputs = 0;
};

/// Where the arrays of one call begin, in the whole recording and the whole result.
struct FilterPlace {
  Index first_sample = 0;
  Index first_output = 0;
};

/// FIR filters and resampling for a batch of recordings of f32, f64, c64 or c128 samples. An output's bits
/// depend on the options and the plan, and not on how the recording is cut into calls. A sample that
/// is not finite, or very large, spoils only the outputs whose taps meet it.
template <class T>
class Filter {
 public:
  /// Both plan, and touch no device memory.
  explicit Filter(const FilterOptions& options, const Machine& machine = this_machine());
  Filter(const FilterOptions& options, const FilterPlan& plan, const Machine& machine = this_machine());
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;
  ~Filter();

  /// What `reserve` allocates, tables included.
  [[nodiscard]] Index bytes(const FilterSizes& sizes) const;
  void reserve(const ExecutionSpace& space, const FilterSizes& sizes);

  /// Queues the outputs `y`, `[..., outputs]`. `x`, `[..., samples]`, holds all that the recording has of
  /// what their blocks read; any other sample counts as zero. `taps` is `[..., taps]`, and the three have the
  /// same batch shape. Unless the options say `interleaved`, the last axes of `x` and `y` are contiguous.
  void operator()(const ExecutionSpace& space, const Strided<const T>& x, const Planes<const Real<T>>& taps,
                  const Strided<T>& y, const FilterPlace& place = {}) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] const FilterPlan& plan() const { return plan_; }
  [[nodiscard]] std::string describe() const { return plan_.describe(); }

 private:
  FilterOptions options_;
  FilterPlan plan_;
  Machine machine_;
  std::unique_ptr<detail::Convolver<T>> convolver_;
  /// For interleaved channels: their samples and their outputs as rows.
  Buffer<T> sample_rows_;
  Buffer<T> output_rows_;
};

}  // namespace crunch
