#pragma once

// The eigenvalues of `diag(poles) + rho z zᵀ` are the roots of the secular function
//
//     f(x) = 1 / rho + sum over i of z_i² / (poles_i - x).
//
// With rising poles, a positive rho and no zero in z, one lies after each pole and before the next. See Li,
// Solving secular equations stably and efficiently (LAPACK Working Note 89).

#include <limits>

#include "crunch/core/scalar.hpp"

namespace crunch::eigen {

/// A root, as its distance from the nearer pole. So its distances from all poles keep their digits.
struct SecularRoot {
  double pole;
  double offset;

  [[nodiscard]] CRUNCH_INLINE double distance_to(double other) const { return (other - pole) - offset; }
};

class SecularEquation {
 public:
  /// The squares of `z` add up to 2 at most.
  CRUNCH_INLINE SecularEquation(const double* poles, const double* z, int count, double rho)
      : poles_(poles), z_(z), count_(count), rho_(rho) {}

  /// The root after pole `k`. It takes one more step once f is within `tolerance` of its terms' sizes.
  [[nodiscard]] CRUNCH_INLINE SecularRoot root(int k, double tolerance) const {
    constexpr int most_steps = 200;
    const bool is_last = k + 1 == count_;
    const double gap = is_last ? 5 * rho_ : poles_[k + 1] - poles_[k];
    SecularRoot x{poles_[k], gap / 2};
    // f rises, so its signs keep the root between these two offsets.
    double least = 0;
    double most = gap / 2;
    CRUNCH_ROLLED
    for (int step = 0; step < most_steps; ++step) {
      const Terms before = terms(0, k + 1, x);
      const Terms after = terms(k + 1, count_, x);
      const double f = 1 / rho_ + before.sum + after.sum;
      if (step == 0 && f < 0 && !is_last) {
        x = SecularRoot{poles_[k + 1], -gap / 2};
        most = 0;
      }
      (f < 0 ? least : most) = x.offset;
      const double next = modelled(x.offset, gap, f, before.slope, after.slope);
      const bool is_within = least < next && next < most;
      const bool is_done = std::abs(f) <= tolerance * (1 / rho_ + after.sum - before.sum) ||
                           most - least <= 4 * std::numeric_limits<double>::epsilon() * std::abs(x.offset) ||
                           next == x.offset;
      if (is_within || !is_done) x.offset = is_within ? next : (least + most) / 2;
      if (is_done) break;
    }
    return x;
  }

 private:
  struct Terms {
    double sum = 0;
    double slope = 0;
  };

  [[nodiscard]] CRUNCH_INLINE Terms terms(int begin, int end, const SecularRoot& x) const {
    Terms all;
    CRUNCH_UNROLL_BY(4)
    for (int i = begin; i < end; ++i) {
      const double ratio = z_[i] * (1 / x.distance_to(poles_[i]));
      all.sum = mul_add(z_[i], ratio, all.sum);
      all.slope = mul_add(ratio, ratio, all.slope);
    }
    return all;
  }

  /// Li's middle way: the root of `c - near / y + far / (gap - y)`, which has f's value and the slopes of its
  /// two sides at `offset`. A root that is measured from the later pole is the mirror image.
  [[nodiscard]] CRUNCH_INLINE static double modelled(double offset, double gap, double f, double slope_before,
                                                     double slope_after) {
    const double sign = offset < 0 ? -1 : 1;
    const double y = sign * offset;
    const double near_term = (offset < 0 ? slope_after : slope_before) * y;
    const double far_term = (offset < 0 ? slope_before : slope_after) * (gap - y);
    const double c = sign * f + near_term - far_term;
    const double near = near_term * y;
    const double far = far_term * (gap - y);
    const double middle = c * gap + near + far;
    const double excess = c * gap - near + far;
    const double root = std::sqrt(excess * excess + 4 * near * far);
    return sign * (middle > 0 ? 2 * near * gap / (middle + root) : (middle - root) / (2 * c));
  }

  const double* poles_;
  const double* z_;
  int count_;
  double rho_;
};

}  // namespace crunch::eigen
