#pragma once

// Householder's reflectors H = I - τ v vᴴ, where v begins with 1. For a vector x there is one with
// Hᴴ x = (β, 0, ..., 0) and a real β, so the tridiagonal and bidiagonal forms of a complex matrix are real.
// See Golub and Van Loan, Matrix Computations, sections 5.1, 5.4.8 and 8.3.1.

#include "crunch/eigen/detail/columns.hpp"

namespace crunch::eigen {

/// A real tridiagonal or upper bidiagonal matrix. `e[i]` joins the rows or columns i - 1 and i.
template <class R>
struct Diagonals {
  R* d;
  R* e;
  int n;
};

/// Turns `x` from `begin` on into v, stores β, and returns τ.
template <class Crew, class T>
CRUNCH_INLINE T make_reflector(const Crew& crew, T* x, int begin, int end, Real<T>& beta) {
  using R = Real<T>;
  const T head = x[begin];
  const R square = crew.template reduce<R>(
      begin, end, [&](int i, const R& sum) CRUNCH_INLINED { return add_square(x[i], sum); });
  const auto is_needed = least_square<R>() < square;
  const R length = sqrt(square);
  const R image = choose(real_part(head) < R(0), length, -length);
  const T gap = head - scalar_cast<T>(image);
  const T factor = choose(is_needed, divided(conj(gap), add_square(gap)), T{});
  crew.barrier();
  crew.fill(x, begin, end,
            [&](int i) CRUNCH_INLINED { return i == begin ? scalar_cast<T>(R(1)) : x[i] * factor; });
  crew.single([&]() CRUNCH_INLINED { beta = choose(is_needed, image, real_part(head)); });
  crew.barrier();
  return choose(is_needed, divided(gap, -image), T{});
}

/// `xᴴ y` over these elements.
template <class Group, class T>
CRUNCH_INLINE T inner_product(const Group& group, const T* x, const T* y, int begin, int end) {
  return group.template reduce<T>(
      begin, end, [&](int i, const T& sum) CRUNCH_INLINED { return mul_add(conj(x[i]), y[i], sum); });
}

/// Multiplies the columns after `k` by the reflector that column `k` holds from its diagonal down.
template <class Crew, class T>
CRUNCH_INLINE void reflect_columns(const Crew& crew, const Columns<T>& a, int k, int columns, const T& tau) {
  const T* const v = a[k];
  crew.for_each_group(a.width, k + 1, columns, [&](const auto& group, int j) CRUNCH_INLINED {
    T* const x = a[j];
    const T amount = tau * inner_product(group, v, x, k, a.rows);
    group.fill(x, k, a.rows, [&](int i) CRUNCH_INLINED { return mul_sub(amount, v[i], x[i]); });
  });
  crew.barrier();
}

/// Overwrites the reflectors of the columns from `first` on with their product. Earlier columns become the
/// identity's.
template <class Crew, class T>
CRUNCH_INLINE void multiply_reflectors(const Crew& crew, const Columns<T>& q, int first, int n,
                                       const T* taus) {
  CRUNCH_ROLLED
  for (int k = n - 1; k >= 0; --k) {
    const T tau = k < first ? T{} : taus[k];
    if (k >= first) reflect_columns(crew, q, k, n, tau);
    T* const v = q[k];
    crew.fill(v, 0, q.rows, [&](int i) CRUNCH_INLINED {
      const T unit = scalar_cast<T>(Real<T>(i == k ? 1 : 0));
      return i < k || k < first ? unit : mul_sub(tau, v[i], unit);
    });
    crew.barrier();
  }
}

/// Finds the tridiagonal `Qᴴ A Q` of a Hermitian A, of which both triangles are held. Column k is left with
/// the reflector of `taus[k + 1]`, below its diagonal. `w` holds n elements.
template <class Crew, class T>
CRUNCH_INLINE void tridiagonalise(const Crew& crew, const Columns<T>& a, const Diagonals<Real<T>>& out,
                                  T* taus, T* w) {
  const int n = out.n;
  CRUNCH_ROLLED
  for (int k = 1; k < n; ++k) {
    T* const v = a[k - 1];
    const T tau = make_reflector(crew, v, k, n, out.e[k]);
    crew.single([&]() CRUNCH_INLINED { taus[k] = tau; });
    // Hᴴ A H = A - v wᴴ - w vᴴ, where p = τ A v and w = p - (τ pᴴ v / 2) v.
    crew.for_each_group(a.width, k, n, [&](const auto& group, int j) CRUNCH_INLINED {
      const T product = inner_product(group, a[j], v, k, n);
      group.single([&]() CRUNCH_INLINED { w[j] = tau * product; });
    });
    crew.barrier();
    const Real<T> excess = real_part(tau * inner_product(crew, w, v, k, n)) * Real<T>(-0.5);
    crew.barrier();
    crew.fill(w, k, n, [&](int i) CRUNCH_INLINED { return add_scaled(v[i], excess, w[i]); });
    crew.barrier();
    crew.for_each_group(a.width, k, n, [&](const auto& group, int j) CRUNCH_INLINED {
      T* const x = a[j];
      // A group without work has a j beyond the matrix.
      const T own_v = conj(v[min(j, n - 1)]);
      const T own_w = conj(w[min(j, n - 1)]);
      group.fill(x, k, n,
                 [&](int i) CRUNCH_INLINED { return mul_sub(own_v, w[i], mul_sub(own_w, v[i], x[i])); });
    });
    crew.barrier();
  }
  crew.for_each(0, n, [&](int i) CRUNCH_INLINED { out.d[i] = real_part(a[i][i]); });
  crew.barrier();
}

/// Finds the bidiagonal `Qᴴ A P`. The reflectors of Q are left in `a`, and those of P in `p` from column 1
/// on.
template <class Crew, class T>
CRUNCH_INLINE void bidiagonalise(const Crew& crew, const Columns<T>& a, const Columns<T>& p,
                                 const Diagonals<Real<T>>& out, T* q_taus, T* p_taus) {
  const int n = out.n;
  CRUNCH_ROLLED
  for (int k = 0; k < n; ++k) {
    const T q_tau = make_reflector(crew, a[k], k, a.rows, out.d[k]);
    crew.single([&]() CRUNCH_INLINED { q_taus[k] = q_tau; });
    reflect_columns(crew, a, k, n, conj(q_tau));
    if (k + 1 == n) break;
    T* const v = p[k + 1];
    crew.fill(v, k + 1, n, [&](int j) CRUNCH_INLINED { return conj(a[j][k]); });
    crew.barrier();
    const T p_tau = make_reflector(crew, v, k + 1, n, out.e[k + 1]);
    crew.single([&]() CRUNCH_INLINED { p_taus[k + 1] = p_tau; });
    crew.for_each(k + 1, a.rows, [&](int i) CRUNCH_INLINED {
      const T amount = p_tau * Solo().reduce<T>(k + 1, n, [&](int j, const T& sum) CRUNCH_INLINED {
        return mul_add(a[j][i], v[j], sum);
      });
      Solo().assign(
          k + 1, n, [&](int j) CRUNCH_INLINED { return mul_sub(amount, conj(v[j]), a[j][i]); },
          [&](int j, const T& element) CRUNCH_INLINED { a[j][i] = element; });
    });
    crew.barrier();
  }
}

}  // namespace crunch::eigen
