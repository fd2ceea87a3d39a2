#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/orthogonal_factors.hpp"
#include "engine/language/row_factors.hpp"
#include "engine/ops/algebra/qr.hpp"

namespace crunch::language {
namespace {

Array zeros_in_batch_of(const Array& a, const Shape& item) {
  Shape shape(a.shape().begin(), a.shape().end() - 2);
  shape.insert(shape.end(), item.begin(), item.end());
  return a.builder->filled(shape, a.type, Number::of_integer(0));
}

/// `function(i, j)` for the places of a matrix.
Array of_places(Builder& builder, Function function, Index rows, Index columns) {
  return apply(function, {expanded(ramp(builder, rows), 1), ramp(builder, columns)});
}

Array unit_matrix(const Array& model, Index n) {
  return converted(of_places(*model.builder, Function::equal, n, n), model.type);
}

Array columns_of(const Array& a, Index first, Index end) {
  return sliced(a, a.rank() - 1, {first, end - first});
}

QrFactors streamed_qr(const Array& a, Signs signs) {
  const ThinFactors factors = thin_factors(a, true);
  if (signs == Signs::as_lapack) return {factors.times({}), factors.r};
  const Array is_negative =
      apply(Function::less, {apply(Function::real, {diagonal(factors.r, 0, -2, -1)}), 0});
  const auto turned = [&](const Array& rows) { return where(expanded(is_negative, -1), 0 - rows, rows); };
  return {factors.times(turned(unit_matrix(a, a.extent(-1)))), turned(factors.r)};
}

}  // namespace

Array with_matrix_axes(const Array& factor, const Array& a, std::optional<int> rows,
                       std::optional<int> columns) {
  const Axes given = a.builder->axes_of(a);
  const Axes plain = unnamed_axes(factor.shape());
  Axes axes = a.builder->axes_of(factor);
  axes.end()[-2] = rows ? given.end()[*rows] : plain.end()[-2];
  axes.end()[-1] = columns ? given.end()[*columns] : plain.back();
  return a.builder->with_axes(factor, axes);
}

QrFactors reduced_qr(const Array& a, Signs signs) {
  Builder& builder = *a.builder;
  const Index rows = a.extent(-2);
  const Index n = a.extent(-1);
  const Index side = std::min(rows, n);
  if (a.size() == 0) return {zeros_in_batch_of(a, {rows, side}), zeros_in_batch_of(a, {side, n})};
  if (rows < n) {
    const auto [q, r] = reduced_qr(columns_of(a, 0, rows), signs);
    const Array all =
        concatenated(builder, {r, product(adjoint_of(q), columns_of(a, rows, n).in_units(""))}, -1);
    return {with_matrix_axes(q, a, -2, {}), with_matrix_axes(all, a, {}, -1)};
  }
  if (is_long(rows, n)) {
    const auto [q, r] = streamed_qr(a, signs);
    return {with_matrix_axes(q, a, -2, -1), with_matrix_axes(r, a, -1, -1)};
  }
  const ops::QrSettings settings{.is_positive = signs == Signs::positive};
  const std::vector<Array> factors =
      builder.call("qr", ops::make_qr(builder.value_of(a), settings, builder.messages), {a});
  return {factors[0], factors[1]};
}

Array triangular_factor(const Array& a) {
  if (a.size() == 0 || a.extent(-2) < a.extent(-1)) return reduced_qr(a).r;
  return with_matrix_axes(RowFactors("qr", a, true).r(), a, -1, -1);
}

// The product of the reflectors is I - V T Vᴴ, where the inverse of T is diag(1 / τ) plus the part of VᴴV
// above the diagonal (Puglisi, "Modification of the Householder method based on the compact WY
// representation", 1992). A τ may be zero, so both sides are multiplied by diag(τ). Such a product streams,
// although it is square.
Array complete_q(const Array& a) {
  Builder& builder = *a.builder;
  const Index rows = a.extent(-2);
  const Index n = a.extent(-1);
  if (a.size() == 0) return unit_matrix(a, rows) + zeros_in_batch_of(a, {rows, rows});
  const RowFactors factors("qr", a, true);
  const Array v = factors.vectors().arranged_as(Arrangement::bare);
  const Array taus = expanded(factors.taus(), -1).arranged_as(Arrangement::bare);
  const Array above = where(of_places(builder, Function::less, n, n), product(adjoint_of(v), v), 0);
  const Array t =
      called(builder, "solve", {unit_matrix(a, n) + taus * above, taus * unit_matrix(a, n)}).array;
  const Array q = unit_matrix(a, rows) - product(product(v, t), adjoint_of(v));
  Array named = with_matrix_axes(q, a, -2, {});
  named.arrangement = a.arrangement;
  return named;
}

std::pair<Array, Array> packed_qr(const Array& a) {
  const Index rows = a.extent(-2);
  const Index n = a.extent(-1);
  const Index side = std::min(rows, n);
  if (a.size() == 0) return {a, zeros_in_batch_of(a, {side})};
  const RowFactors factors("qr", columns_of(a, 0, side), true);
  const Array v = padded(factors.vectors(), a.rank() - 1, 0, n - side);
  const Array r = padded(triangular_factor(a), a.rank() - 2, 0, rows - side).arranged_as(Arrangement::bare);
  const Array packed = where(of_places(*a.builder, Function::less_equal, rows, n), r, v);
  return {with_matrix_axes(packed, a, -2, -1), factors.taus()};
}

Array completed_basis(const Array& columns) {
  const Index rows = columns.extent(-2);
  const Index n = columns.extent(-1);
  if (rows == n) return columns;
  const Array further = columns_of(complete_q(columns), n, rows);
  return with_matrix_axes(concatenated(*columns.builder, {columns, further}, -1), columns, -2, {});
}

}  // namespace crunch::language
