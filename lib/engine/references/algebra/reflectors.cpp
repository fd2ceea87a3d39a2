#include "engine/references/algebra/reflectors.hpp"

#include <algorithm>

#include "engine/references/algebra/products.hpp"

namespace crunch::reference {
namespace {

Values reflector_vector(const BlockOfQ& q, Index j) {
  return q.vectors.values({{j, 0}, {1, q.vectors.shape[1]}});
}

/// Compares `result` with the rows of `Q x` or `Qᴴ x` from `first` on.
Deviation compare_reflected(const BlockOfQ& q, bool is_adjoint, const ItemArray& x, const ItemArray& result,
                            Index first) {
  const Index count = q.vectors.shape[0];
  const Index rows = q.vectors.shape[1];
  const Index width = std::clamp<Index>((1 << 21) / (count * rows), 1, 16);
  const ItemArray outer = outer_columns(x, width);
  const Index columns = outer.shape[1];
  Values y = outer.values(whole(outer.shape));
  y.resize(rows * columns);
  Deviation deviation{.tolerance = residual_tolerance(q.is_double)};
  for (const c128 element : y) deviation.scale += Deviation::square(element);

  const Values taus = q.taus.values(whole(q.taus.shape));
  for (Index turn = 0; turn < count; ++turn) {
    const Index j = is_adjoint ? turn : count - 1 - turn;
    const Values v = reflector_vector(q, j);
    for (Index c = 0; c < columns; ++c) {
      c128 product{};
      for (Index i = 0; i < rows; ++i) product = product + conj(v[i]) * y[i * columns + c];
      const c128 amount = (is_adjoint ? conj(taus[j]) : taus[j]) * product;
      for (Index i = 0; i < rows; ++i) y[i * columns + c] = y[i * columns + c] - amount * v[i];
    }
  }

  const Values actual = outer_columns(result, width).values(whole({result.shape[0], columns}));
  for (Index k = 0; k < std::ssize(actual); ++k) deviation.add(actual[k], y[first * columns + k]);
  return deviation;
}

/// A reflector is unitary if |τ|² vᴴv = 2 Re τ.
Deviation check_unitary(const BlockOfQ& q) {
  const Values taus = q.taus.values(whole(q.taus.shape));
  Deviation deviation{.tolerance = residual_tolerance(q.is_double), .scale = 4.0L * taus.size()};
  for (Index j = 0; j < std::ssize(taus); ++j) {
    double square = 0;
    for (const c128 element : reflector_vector(q, j)) square += norm(element);
    deviation.add({2 * taus[j].re, 0}, {norm(taus[j]) * square, 0});
  }
  return deviation;
}

}  // namespace

Deviation check_reflectors(const BlockOfQ& q, const ItemArray& r, const ItemArray& a) {
  const Deviation residual = compare_reflected(q, false, r, a, 0);
  const Deviation skew = check_unitary(q);
  return skew.error() > residual.error() ? skew : residual;
}

Deviation check_projection(const BlockOfQ& q, const ItemArray& b, const ItemArray& top) {
  return compare_reflected(q, true, b, top, 0);
}

Deviation check_expansion(const BlockOfQ& q, const ItemArray& top, const ItemArray& rows, Index first) {
  return compare_reflected(q, false, top, rows, first);
}

}  // namespace crunch::reference
