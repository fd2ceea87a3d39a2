#include "crunch/calls/products.hpp"

#include "crunch/blas/gemv.hpp"
#include "crunch/blas/gram.hpp"
#include "crunch/calls/detail/broadcast.hpp"

namespace crunch::detail {
namespace {

template <class T>
Strided<const T> turned(const Strided<const T>& matrices, bool is_transposed) {
  return is_transposed && matrices.shape.size() >= 2 ? matrices.transposed() : matrices;
}

template <class T>
c128 factor_for(const char* call, Kokkos::complex<double> factor) {
  if (!is_complex<T> && factor.imag() != 0) refuse_call(call, "a complex alpha or beta needs complex Views");
  return {factor.real(), factor.imag()};
}

}  // namespace

template <class T>
void ProductCalls<T>::gemv(const ExecutionSpace& space, In a, In x, Out y, const GemvArguments& arguments) {
  const CallBatch batch(y.shape, 1);
  const Strided<const T> matrices = batch.broadcast(turned(a, arguments.op != Op::none), 2);
  Index shared_by = 0;
  for (std::size_t axis = 0; axis < std::min(batch.shape().size(), matrices.strides.size()); ++axis) {
    if (matrices.strides[axis] == 0) shared_by = std::max(shared_by, batch.shape()[axis]);
  }
  const GemvOptions options{
      .rows = rows_of(matrices),
      .columns = length_of(matrices),
      .by_rows = a.shape.size() < 2 || matrices.strides.back() <= matrices.strides.end()[-2],
      .conjugate = arguments.op == Op::adjoint,
      .alpha = factor_for<T>("crunch::gemv", arguments.alpha),
      .beta = factor_for<T>("crunch::gemv", arguments.beta),
      .shared_by = shared_by};
  Gemv<T> plan(options);
  plan.reserve(space, batch.items());
  plan(space, matrices, batch.broadcast(x, 1), y.as_const(), y);
  wait_for(space);
}

template <class T>
void ProductCalls<T>::gram(const ExecutionSpace& space, In a, Out c, const GramArguments& arguments) {
  const CallBatch batch(c.shape, 2);
  const Strided<const T> matrices = batch.broadcast(turned(a, arguments.of_rows), 2);
  const Conjugate conjugated = arguments.of_rows ? Conjugate::second : Conjugate::first;
  const GramOptions options{.rows = rows_of(matrices),
                            .columns = length_of(matrices),
                            .conjugate = arguments.conjugate ? conjugated : Conjugate::none,
                            .alpha = factor_for<T>("crunch::gram", arguments.alpha),
                            .beta = factor_for<T>("crunch::gram", arguments.beta)};
  if (is_complex<T> && arguments.conjugate && (options.alpha.im != 0 || options.beta.im != 0))
    refuse_call("crunch::gram", "a Hermitian result needs a real alpha and beta");
  Gram<T> plan(options);
  plan.reserve(space, batch.items(), options.rows);
  plan(space, matrices, 0, c.as_const(), c);
  wait_for(space);
}

template <class T>
void ProductCalls<T>::matmul(const ExecutionSpace& space, In a, In b, Out c,
                             const MatmulArguments& arguments) {
  const CallBatch batch(c.shape, 2);
  const Strided<const T> left = batch.broadcast(turned(a, arguments.op_a != Op::none), 2);
  const Strided<const T> right = batch.broadcast(turned(b, arguments.op_b != Op::none), 2);
  OperandCheck("crunch::matmul", c.shape, 2)("c", c, {rows_of(left), length_of(right)});
  const Matmul<T> plan({rows_of(left), length_of(left), length_of(right), arguments.op_a == Op::adjoint,
                        arguments.op_b == Op::adjoint});
  plan(space, left, right, c);
  wait_for(space);
}

template struct ProductCalls<f32>;
template struct ProductCalls<f64>;
template struct ProductCalls<c64>;
template struct ProductCalls<c128>;

}  // namespace crunch::detail
