#pragma once

// The reduction of `tridiagonalise`, for a whole team. Each step's update of the matrix shares one pass with
// the next step's product, in which a lane keeps to one row and so needs no shuffle.

#include "crunch/eigen/detail/reflectors.hpp"

namespace crunch::eigen {

template <class T>
class FusedReduction {
 public:
  /// `a` holds both triangles. `scratch` holds `(4 + groups) * n` elements. Column k of `reflectors`, which
  /// may be `a`, gets the reflector of `taus[k + 1]` below its diagonal.
  CRUNCH_INLINE FusedReduction(const Columns<T>& a, const Columns<T>& reflectors,
                               const Diagonals<Real<T>>& out, T* taus, int groups, T* scratch)
      : a_(a), reflectors_(reflectors), out_(out), taus_(taus), groups_(groups), scratch_(scratch) {}

  /// The team has `groups` times `row_lanes` lanes, and the latter are whole warps for all rows.
  CRUNCH_INLINE void run(const Lanes& lanes, const Divisor& row_lanes, LaneOrder order) const {
    const int n = out_.n;
    lanes.phase([&](const Worker& lane) CRUNCH_INLINED {
      for_each_index(lane, n, [&](int i) CRUNCH_INLINED {
        reflector(0)[i] = T{}, image()[i] = T{}, reflector(1)[i] = a_[0][i];
      });
    });
    T tau{};
    CRUNCH_ROLLED
    for (int k = 1;; ++k) {
      lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
        if (lane.rank >= (CRUNCH_ON_DEVICE ? warp_lanes : 1)) return;
        const Lockstep<warp_lanes> warp({lane.rank, warp_lanes}, order);
        if (k > 1) finish_image(warp, k - 1, tau);
        tau = next_reflector(warp, k);
      });
      if (k == n) break;
      lanes.opaque().phase([&](const Worker& lane) CRUNCH_INLINED {
        const auto [group, below] = row_lanes.divide(lane.rank);
        if (k + below < n) update_and_multiply(k, k + below, group);
      });
    }
  }

 private:
  /// That of step k, from row k on. It takes the place of the column that it is made from.
  [[nodiscard]] CRUNCH_INLINE T* reflector(int k) const { return scratch_ + k % 2 * out_.n; }
  /// The w of the step before, for `A - v wᴴ - w vᴴ`.
  [[nodiscard]] CRUNCH_INLINE T* image() const { return scratch_ + 2 * out_.n; }
  /// The first column of what is left of the matrix, before that update.
  [[nodiscard]] CRUNCH_INLINE T* leading() const { return scratch_ + 3 * out_.n; }
  [[nodiscard]] CRUNCH_INLINE T* products(int group) const { return scratch_ + (4 + group) * out_.n; }

  [[nodiscard]] CRUNCH_INLINE static T updated(const T& element, const T& v_i, const T& w_i, const T& v_j,
                                               const T& w_j) {
    return mul_sub(v_i, conj(w_j), mul_sub(w_i, conj(v_j), element));
  }

  /// With p = τ A v, it finds w = p - (τ pᴴ v / 2) v for step k, and updates column k.
  template <class Crew>
  CRUNCH_INLINE void finish_image(const Crew& warp, int k, const T& tau) const {
    const int n = out_.n;
    const T* const v = reflector(k);
    T* const w = image();
    warp.fill(w, k, n, [&](int i) CRUNCH_INLINED {
      T sum = products(0)[i];
      for (int group = 1; group < groups_; ++group) sum = sum + products(group)[i];
      return tau * sum;
    });
    warp.barrier();
    const Real<T> excess = real_part(tau * inner_product(warp, w, v, k, n)) * Real<T>(-0.5);
    const T first = add_scaled(v[k], excess, w[k]);
    warp.barrier();
    warp.assign(
        k, n, [&](int i) CRUNCH_INLINED { return add_scaled(v[i], excess, w[i]); },
        [&](int i, const T& own) CRUNCH_INLINED {
          w[i] = own;
          reflector(k + 1)[i] = updated(leading()[i], v[i], own, v[k], first);
        });
    warp.barrier();
  }

  template <class Crew>
  CRUNCH_INLINE T next_reflector(const Crew& warp, int k) const {
    T* const column = reflector(k);
    warp.single([&]() CRUNCH_INLINED { out_.d[k - 1] = real_part(column[k - 1]); });
    if (k == out_.n) return {};
    const T tau = make_reflector(warp, column, k, out_.n, out_.e[k]);
    warp.single([&]() CRUNCH_INLINED { taus_[k] = tau; });
    return tau;
  }

  CRUNCH_INLINE void update_and_multiply(int k, int i, int group) const {
    constexpr int depth = sizeof(T) == 16 ? 4 : 8;
    const T* const v = reflector(k - 1);
    const T* const w = image();
    const T* const next = reflector(k);
    const T v_i = v[i];
    const T w_i = w[i];
    if (group == 0) reflectors_[k - 1][i] = next[i];
    T sum{};
    CRUNCH_ROLLED
    for (int first = k + group; first < out_.n; first += depth * groups_) {
      // Beyond the matrix it repeats its first column, to no effect.
      const auto column = [&](int d) CRUNCH_INLINED {
        return first + (first + d * groups_ < out_.n ? d * groups_ : 0);
      };
      T elements[depth];
      CRUNCH_UNROLL
      for (int d = 0; d < depth; ++d) elements[d] = a_[column(d)][i];
      CRUNCH_UNROLL
      for (int d = 0; d < depth; ++d) {
        const int j = column(d);
        elements[d] = updated(elements[d], v_i, w_i, v[j], w[j]);
        if (first + d * groups_ < out_.n) sum = mul_add(elements[d], next[j], sum);
      }
      CRUNCH_UNROLL
      for (int d = 0; d < depth; ++d) {
        if (first + d * groups_ < out_.n) a_[first + d * groups_][i] = elements[d];
      }
      if (first == k) leading()[i] = elements[0];
    }
    products(group)[i] = sum;
  }

  Columns<T> a_;
  Columns<T> reflectors_;
  Diagonals<Real<T>> out_;
  T* taus_;
  int groups_;
  T* scratch_;
};

}  // namespace crunch::eigen
