#pragma once

// The products that a panel of a Cholesky factor loses, for c128 on tensor cores. A complex product is a real
// one twice as wide and twice as long:
//
//     (re, im) += (l.re, l.im) | -u.re   u.im |
//                              | -u.im  -u.re |
//
// Those are the terms of `mul_sub(l, conj(u), sum)` in its order, so the bits are the same.

#include "crunch/solve/detail/factors.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"

namespace crunch::detail {

struct TensorUpdate {
  static constexpr int side = 16;

  /// Of which `terms` columns are finished, a multiple of `side`.
  ByColumns<c128> factors;
  int terms;
  int n;
  /// In scratch: the panel's own rows of the factors, transposed.
  const c128* before;
  /// The panel, from its first column on.
  ByRows<c128> panel;

  /// A warp takes 16 rows at a time.
  CRUNCH_INLINE void operator()(const Warp& warp) const {
    CRUNCH_ROLLED
    for (int top = terms + side * warp.rank; top < n; top += side * warp.count) {
      TensorSums sums[blocks];
      for_each_element(warp, top, sums, [](const c128& element, double& re, double& im) CRUNCH_INLINED {
        re = element.re;
        im = element.im;
      });
      subtract(warp, top, sums);
      for_each_element(warp, top, sums,
                       [](c128& element, double re, double im) CRUNCH_INLINED { element = c128{re, im}; });
    }
  }

 private:
  /// An instruction takes two complex terms, for four complex columns.
  static constexpr int steps = side / 2;
  static constexpr int blocks = side / 4;

  template <class Body>
  CRUNCH_INLINE void for_each_element(const Warp& warp, int top, TensorSums (&sums)[blocks],
                                      const Body& body) const {
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      CRUNCH_UNROLL
      for (int e = 0; e < 2 * blocks; ++e) {
        const int i = top + 8 * (e % 2) + place.line;
        if (i < n)
          body(panel(i, 4 * (e / 2) + place.term), sums[e / 2](place, e % 2, 0),
               sums[e / 2](place, e % 2, 1));
      }
    });
  }

  /// While 16 terms are multiplied, the next 16 are on their way from memory.
  CRUNCH_INLINE void subtract(const Warp& warp, int top, TensorSums (&sums)[blocks]) const {
    Fragment<double> coming[steps][2];
    const auto fetch = [&](int step, int first) CRUNCH_INLINED {
      warp.each([&](FragmentPlace place) CRUNCH_INLINED {
        CRUNCH_UNROLL
        for (int half = 0; half < 2; ++half) {
          const c128& l =
              factors(std::min(top + 8 * half + place.line, n - 1), first + 2 * step + place.term / 2);
          coming[step][half][place] = reinterpret_cast<const double*>(&l)[place.term % 2];
        }
      });
    };
    CRUNCH_UNROLL
    for (int step = 0; step < steps; ++step) fetch(step, 0);
    CRUNCH_ROLLED
    for (int first = 0; first < terms; first += side) {
      CRUNCH_UNROLL
      for (int step = 0; step < steps; ++step) {
        CRUNCH_UNROLL
        for (int block = 0; block < blocks; ++block)
          sums[block].add(coming[step][0], coming[step][1], right_factor(warp, first + 2 * step, block));
        if (first + side < terms) fetch(step, first + side);
      }
    }
  }

  [[nodiscard]] CRUNCH_INLINE Fragment<double> right_factor(const Warp& warp, int k, int block) const {
    Fragment<double> factor;
    warp.each([&](FragmentPlace place) CRUNCH_INLINED {
      const c128& u = before[(k + place.term / 2) * side + 4 * block + place.line / 2];
      const double part = reinterpret_cast<const double*>(&u)[(place.term ^ place.line) % 2];
      factor[place] = negated_if(place.line % 2 <= place.term % 2, part);
    });
    return factor;
  }
};

}  // namespace crunch::detail
