#pragma once

#include "crunch/team/views.hpp"

namespace crunch {

/// What is done to a matrix before it is multiplied.
enum class Op { none, transpose, adjoint };

struct GemvArguments {
  Op op = Op::none;
  Kokkos::complex<double> alpha = 1;
  Kokkos::complex<double> beta = 0;
};

struct GramArguments {
  /// `A Aᴴ` in place of `Aᴴ A`.
  bool of_rows = false;
  /// Without it, the transpose stands for the adjoint.
  bool conjugate = true;
  Kokkos::complex<double> alpha = 1;
  Kokkos::complex<double> beta = 0;
};

struct MatmulArguments {
  Op op_a = Op::none;
  Op op_b = Op::none;
};

namespace detail {

template <class T>
struct ProductCalls {
  using In = const Strided<const T>&;
  using Out = const Strided<T>&;

  static void gemv(const ExecutionSpace& space, In a, In x, Out y, const GemvArguments& arguments);
  static void gram(const ExecutionSpace& space, In a, Out c, const GramArguments& arguments);
  static void matmul(const ExecutionSpace& space, In a, In b, Out c, const MatmulArguments& arguments);
};

}  // namespace detail

/// `y = alpha op(A) x + beta y`. With a beta of zero, `y` isn't read.
template <KokkosView A, KokkosView X, KokkosView Y>
void gemv(const ExecutionSpace& space, const A& a, const X& x, const Y& y,
          const GemvArguments& arguments = {}) {
  using detail::unviewed;
  detail::ProductCalls<ElementOf<A>>::gemv(space, unviewed(a), unviewed(x), unviewed(y), arguments);
}

/// `C = alpha Aᴴ A + beta C`, with both triangles. Only the lower one of `C` is read.
template <KokkosView A, KokkosView C>
void gram(const ExecutionSpace& space, const A& a, const C& c, const GramArguments& arguments = {}) {
  detail::ProductCalls<ElementOf<A>>::gram(space, detail::unviewed(a), detail::unviewed(c), arguments);
}

/// `C = op(A) op(B)`.
template <KokkosView A, KokkosView B, KokkosView C>
void matmul(const ExecutionSpace& space, const A& a, const B& b, const C& c,
            const MatmulArguments& arguments = {}) {
  using detail::unviewed;
  detail::ProductCalls<ElementOf<A>>::matmul(space, unviewed(a), unviewed(b), unviewed(c), arguments);
}

}  // namespace crunch
