#pragma once

// Each returns what became of each matrix, in row-major order of the batch. The results of one that has
// failed are NaN.

#include <optional>

#include "crunch/core/outcome.hpp"
#include "crunch/team/views.hpp"

namespace crunch {

struct CholeskyArguments {
  /// This times the mean of the diagonal is first added to it.
  double ridge = 0;
};

struct SolveArguments {
  /// A is Hermitian and positive definite, and only its lower triangle is read.
  bool positive = false;
  double ridge = 0;
};

struct LstsqArguments {
  /// Singular values up to this times the largest count as zero. The default is NumPy's: the ε of double
  /// times the longer side.
  std::optional<double> rcond{};
};

namespace detail {

template <class T>
struct FactorCalls {
  using In = const Strided<const T>&;
  using Out = const Strided<T>&;
  using Values = const Strided<Real<T>>&;
  using Outcomes = std::vector<Outcome>;

  static Outcomes cholesky(const ExecutionSpace& space, In a, Out l, const CholeskyArguments& arguments);
  static Outcomes solve(const ExecutionSpace& space, In a, In b, Out x, const SolveArguments& arguments);
  static Outcomes qr(const ExecutionSpace& space, In a, Out q, Out r);
  static Outcomes eigh(const ExecutionSpace& space, In a, Values w, const std::optional<Strided<T>>& v);
  static Outcomes svd(const ExecutionSpace& space, In a, Values s, const std::optional<Strided<T>>& u,
                      Out vh);
  static Outcomes lstsq(const ExecutionSpace& space, In a, In b, Out x, const LstsqArguments& arguments);
};

}  // namespace detail

/// The lower `L` with `L Lᴴ = A`, from A's lower triangle.
template <KokkosView A, KokkosView L>
std::vector<Outcome> cholesky(const ExecutionSpace& space, const A& a, const L& l,
                              const CholeskyArguments& arguments = {}) {
  return detail::FactorCalls<ElementOf<A>>::cholesky(space, detail::unviewed(a), strided(l), arguments);
}

/// `X` with `A X = B`. As in NumPy 2, a `b` of one axis is a vector, and any other holds matrices.
template <KokkosView A, KokkosView B, KokkosView X>
std::vector<Outcome> solve(const ExecutionSpace& space, const A& a, const B& b, const X& x,
                           const SolveArguments& arguments = {}) {
  using detail::unviewed;
  return detail::FactorCalls<ElementOf<A>>::solve(space, unviewed(a), unviewed(b), strided(x), arguments);
}

/// The reduced `A = Q R` of tall matrices. R's diagonal is positive.
template <KokkosView A, KokkosView Q, KokkosView R>
std::vector<Outcome> qr(const ExecutionSpace& space, const A& a, const Q& q, const R& r) {
  return detail::FactorCalls<ElementOf<A>>::qr(space, detail::unviewed(a), strided(q), strided(r));
}

/// The rising eigenvalues `w` and the eigenvectors, in the columns of `v`, from A's lower triangle.
template <KokkosView A, KokkosView W, KokkosView V>
std::vector<Outcome> eigh(const ExecutionSpace& space, const A& a, const W& w, const V& v) {
  return detail::FactorCalls<ElementOf<A>>::eigh(space, detail::unviewed(a), strided(w), strided(v));
}

template <KokkosView A, KokkosView W>
std::vector<Outcome> eigvalsh(const ExecutionSpace& space, const A& a, const W& w) {
  return detail::FactorCalls<ElementOf<A>>::eigh(space, detail::unviewed(a), strided(w), {});
}

/// The reduced `A = U diag(s) Vᴴ`.
template <KokkosView A, KokkosView U, KokkosView S, KokkosView Vh>
std::vector<Outcome> svd(const ExecutionSpace& space, const A& a, const U& u, const S& s, const Vh& vh) {
  return detail::FactorCalls<ElementOf<A>>::svd(space, detail::unviewed(a), strided(s), strided(u),
                                                strided(vh));
}

template <KokkosView A, KokkosView S>
std::vector<Outcome> svdvals(const ExecutionSpace& space, const A& a, const S& s) {
  return detail::FactorCalls<ElementOf<A>>::svd(space, detail::unviewed(a), strided(s), {}, {});
}

/// The `X` of least norm that minimises `‖A X - B‖`. `b` is as for `solve`. It computes in double, as NumPy
/// does.
template <KokkosView A, KokkosView B, KokkosView X>
std::vector<Outcome> lstsq(const ExecutionSpace& space, const A& a, const B& b, const X& x,
                           const LstsqArguments& arguments = {}) {
  using detail::unviewed;
  return detail::FactorCalls<ElementOf<A>>::lstsq(space, unviewed(a), unviewed(b), strided(x), arguments);
}

}  // namespace crunch
