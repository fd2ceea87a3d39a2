#pragma once

#include "crunch/fft/detail/lines.hpp"

namespace crunch {

/// Bluestein's algorithm turns a transform of n points into a convolution of 2h >= 2n points. Half of its
/// input is padding and half of its output unwanted, so it falls apart into two convolutions of h points,
/// for the even and the odd bins:
///
///     a = chirp * x
///     X = chirp * conj(F(a, even) + shift * F(shift * a, odd)),  F(v, f) = fft(conj(fft(v) * f))
///
/// That saves a pass, and needs scratch for only h points.
template <class R>
struct ChirpTables {
  int length;
  /// exp(-i pi j^2 / n), and zero from n to h.
  const Complex<R>* chirp;
  /// exp(-i pi j / h).
  const Complex<R>* shift;
  /// The even filter, then the odd one.
  const Complex<R>* filters;
};

template <class R>
class Chirp {
 public:
  /// `padded` transforms `padded_length` points, and needs at most that much work space for a line.
  Chirp(const ExecutionSpace& space, Index length, Index padded_length, const LineTransform<R>& padded);
  /// With the transform of `machine`, or with the CPU's if the build has no GPU kernels.
  Chirp(const ExecutionSpace& space, Index length, Index padded_length, const Machine& machine);

  [[nodiscard]] ChirpTables<R> tables() const {
    return {static_cast<int>(length_), chirp_.data(), shift_.data(), filters_.data()};
  }

 private:
  Index length_;
  Buffer<Complex<R>> chirp_;
  Buffer<Complex<R>> shift_;
  Buffer<Complex<R>> filters_;
};

}  // namespace crunch
