#include "crunch/check/products.hpp"

#include <algorithm>

#include "crunch/check/reference_product.hpp"

namespace crunch::check {
namespace {

/// Sums are taken in blocks, which bounds both the memory and the reference's own rounding error.
constexpr Index block_terms = 1024;

using Values = std::vector<c128>;

long double squared_norm(const Values& values) {
  long double sum = 0;
  for (const c128 value : values) sum += Deviation::square(value);
  return sum;
}

Values conjugated(Values values, bool conjugate) {
  for (c128& value : values) value = conjugate ? conj(value) : value;
  return values;
}

/// `product` is the squared product of the factors' norms, and `addend` the squared norm of what is added.
Deviation with_scale(Deviation deviation, const Epilogue& epilogue, long double product, long double addend) {
  deviation.tolerance = epilogue.is_double ? 1e-12 : 5e-5;
  deviation.scale = Deviation::square(epilogue.alpha) * product + addend;
  return deviation;
}

Values addend_in(const Epilogue& epilogue, const Region& region) {
  return epilogue.addend ? epilogue.addend->values(region) : Values(region.size());
}

/// The first and last `width` columns, and rows `first` to `first + rows`, of a matrix. All, if it is narrow.
Values outer_columns(const ItemArray& matrix, Index first, Index rows, Index width) {
  const Index columns = matrix.shape[1];
  if (columns <= 2 * width) return matrix.values({{first, 0}, {rows, columns}});
  const Values left = matrix.values({{first, 0}, {rows, width}});
  const Values right = matrix.values({{first, columns - width}, {rows, width}});
  Values both;
  for (Index row = 0; row < rows; ++row) {
    for (const Values* side : {&left, &right}) {
      both.insert(both.end(), &(*side)[row * width], &(*side)[row * width] + width);
    }
  }
  return both;
}

Values corners(const ItemArray& square, Index width) {
  const Index n = square.shape[0];
  Values values = outer_columns(square, 0, n <= 2 * width ? n : width, width);
  if (n > 2 * width) {
    const Values bottom = outer_columns(square, n - width, width, width);
    values.insert(values.end(), bottom.begin(), bottom.end());
  }
  return values;
}

}  // namespace

ItemArray as_matrix(const ItemArray& item, const std::vector<int>& axes) {
  const auto values = [=](const Region& region) {
    Region stored = whole(item.shape);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      stored.start[axes[i]] = region.start[i];
      stored.count[axes[i]] = region.count[i];
    }
    Values as_stored = item.values(stored);
    if (axes.front() <= axes.back()) return as_stored;
    Values transposed(as_stored.size());
    for (Index i = 0; i < region.size(); ++i) {
      transposed[i] = as_stored[i % region.count[1] * region.count[0] + i / region.count[1]];
    }
    return transposed;
  };
  return {{item.shape[axes[0]], axes.size() == 2 ? item.shape[axes[1]] : 1}, values};
}

Deviation check_gemv(const ItemArray& a, bool conjugate, const ItemArray& x, const Epilogue& epilogue) {
  Deviation deviation;
  long double a_norm = 0;
  long double x_norm = 0;
  long double y_norm = 0;
  const Tiling row_blocks(whole({a.shape[0], 1}), {256, 1});
  for (Index block = 0; block < row_blocks.size(); ++block) {
    const Region rows = row_blocks[block];
    Values product(rows.size());
    for (Index first = 0; first < a.shape[1]; first += block_terms) {
      const Index terms = std::min(block_terms, a.shape[1] - first);
      const Values matrix = conjugated(a.values({{rows.start[0], first}, {rows.size(), terms}}), conjugate);
      const Values vector = x.values({{first, 0}, {terms, 1}});
      add_product(dense(matrix.data(), {rows.size(), terms}), dense(vector.data(), {terms}),
                  dense(product.data(), {rows.size()}));
      a_norm += squared_norm(matrix);
      if (block == 0) x_norm += squared_norm(vector);
    }
    const Values y = addend_in(epilogue, rows);
    const Values out = epilogue.out.values(rows);
    for (Index i = 0; i < rows.size(); ++i) {
      deviation.add(out[i], epilogue.alpha * product[i] + epilogue.beta * y[i]);
    }
    y_norm += Deviation::square(epilogue.beta) * squared_norm(y);
  }
  return with_scale(deviation, epilogue, a_norm * x_norm, y_norm);
}

Deviation check_gram(const ItemArray& a, const GramForm& form, const Epilogue& epilogue) {
  const Index width = a.shape[0] <= 8192 ? 16 : 2;
  const Index n = std::min(a.shape[1], 2 * width);
  Values product(n * n);
  long double a_norm = 0;
  for (Index first = 0; first < a.shape[0]; first += block_terms) {
    const Index terms = std::min(block_terms, a.shape[0] - first);
    const Values block = outer_columns(a, first, terms, width);
    const Values left = conjugated(block, form.conjugates_first);
    const Values right = conjugated(block, form.conjugates_second);
    for (Index j = 0; j < n; ++j) {
      add_product(dense(left.data(), {terms, n}).transposed(), {&right[j], {terms}, {n}},
                  {&product[j], {n}, {n}});
    }
    a_norm += squared_norm(block);
  }

  const Values c = epilogue.addend ? corners(*epilogue.addend, width) : Values(n * n);
  const Values out = corners(epilogue.out, width);
  const bool is_hermitian = form.conjugates_first || form.conjugates_second;
  const auto entry = [&](Index i, Index j) {
    return epilogue.alpha * product[i * n + j] + epilogue.beta * c[i * n + j];
  };
  const auto exact = [&](Index i, Index j) -> c128 {
    if (i == j) return {entry(i, j).re, is_hermitian ? 0 : entry(i, j).im};
    if (!(i > j ? form.has_lower : form.has_upper)) return c[i * n + j];
    if (i > j || !form.has_lower) return entry(i, j);
    return is_hermitian ? conj(entry(j, i)) : entry(j, i);
  };
  Deviation deviation;
  for (Index i = 0; i < n * n; ++i) deviation.add(out[i], exact(i / n, i % n));
  return with_scale(deviation, epilogue, a_norm * a_norm,
                    std::max(Deviation::square(epilogue.beta), 1.0L) * squared_norm(c));
}

}  // namespace crunch::check
