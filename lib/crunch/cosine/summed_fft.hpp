#pragma once

// `Fft` adds the terms of a large prime one by one, or takes Bluestein's method, which is three transforms.
// Either has up to 1.6 times the error of SciPy's real transforms, which add the terms in groups. So here
// such primes get passes of their own, by decimation in frequency, and `Fft` takes what is left of the
// length.

#include <vector>

#include "crunch/cosine/cosine.hpp"
#include "crunch/fft/detail/plans/radices.hpp"
#include "crunch/fft/detail/tables/tables.hpp"
#include "crunch/fft/fft.hpp"

namespace crunch {

/// A forward Fourier transform of complex lines. A line's bits don't depend on its neighbours or its stride.
template <class R>
class SummedFft {
 public:
  /// Plans, and touches no device memory. The product of the odd `primes` divides `length`.
  SummedFft(Index length, const Radices& primes, const Machine& machine = this_machine());

  [[nodiscard]] Index bytes(LineCounts most) const;
  void reserve(const ExecutionSpace& space, LineCounts most);

  /// `out` may be `in` itself.
  void operator()(const ExecutionSpace& space, const Complex<R>* in, Complex<R>* out, LineCounts lines) const;

  [[nodiscard]] std::string describe() const;

 private:
  struct PassTables {
    Buffer<Complex<R>> roots;
    Roots twiddles;
  };

  /// The shape that the passes leave, whose third axis is still to be transformed.
  [[nodiscard]] Shape rest_shape(LineCounts lines) const;
  [[nodiscard]] Index work_points(LineCounts lines) const;

  Index length_;
  Radices primes_;
  Fft<R> rest_;
  std::vector<PassTables> passes_;
  Buffer<Complex<R>> work_;
};

}  // namespace crunch
