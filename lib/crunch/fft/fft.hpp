#pragma once

#include <memory>
#include <span>
#include <string>

#include "crunch/core/strided.hpp"
#include "crunch/fft/options.hpp"
#include "crunch/team/machine.hpp"
#include "crunch/team/space.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

/// A batched transform over some axes of an array, in `float` or `double`.
///
/// It is planned once for `shape`, and then runs on any array that differs from that in batch extents and
/// strides. An item's bits depend on neither. A plan of the first axis alone takes any number of batch axes.
template <class R>
class Fft {
 public:
  /// Plans, and touches no device memory.
  Fft(const Shape& shape, const FftOptions& options, const Machine& machine = this_machine());
  Fft(Fft&&) noexcept;
  Fft& operator=(Fft&&) noexcept;
  ~Fft();

  /// The memory that the plan holds after `reserve(space, slab)`. For `{}` it is that of the tables alone.
  [[nodiscard]] Index bytes(const Shape& slab) const;

  /// Builds the tables, and allocates the work space for inputs up to the shape `slab`.
  void reserve(const ExecutionSpace& space, const Shape& slab);

  /// Queues the transform on `space`. `out` has the result's shape, and no imaginary plane if the
  /// result is real. It may be `in` itself; otherwise the two don't overlap, and `in` is left as it is.
  void operator()(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out) const;

  /// The same with tapers in the space's memory: one for each of the options' axes, as long as that axis of
  /// `in`. Where one is null, the options' own holds.
  void operator()(const ExecutionSpace& space, const Planes<const R>& in, const Planes<R>& out,
                  std::span<const R* const> windows) const;

  /// The same, with Views for any of the arrays.
  template <class... Operands>
    requires WithViews<Operands...>
  void operator()(const ExecutionSpace& space, const Operands&... operands) const {
    (*this)(space, detail::unviewed(operands)...);
  }

  [[nodiscard]] std::string describe() const;

 private:
  class Steps;
  std::unique_ptr<Steps> steps_;
};

}  // namespace crunch
