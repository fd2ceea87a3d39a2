#include "engine/references/algebra/products.hpp"

#include <algorithm>

#include "engine/references/algebra/reference_product.hpp"

namespace crunch::reference {
namespace {

/// Sums are taken in blocks, which bounds both the memory and the reference's own rounding error.
constexpr Index block_terms = 1024;

long double squared_norm(const Values& values) {
  long double sum = 0;
  for (const c128 value : values) sum += Deviation::square(value);
  return sum;
}

Values all_of(const ItemArray& matrix) { return matrix.values(whole(matrix.shape)); }

/// Some rows of a product, and the squared norms of what they were made from.
struct Rows {
  Values product;
  long double a_norm = 0;
  long double b_norm = 0;
};

Rows multiply(const ItemArray& a, const ItemArray& b, const Region& place) {
  const Index rows = place.count[0];
  const Index columns = place.count[1];
  Rows result{Values(place.size())};
  for (Index first = 0; first < a.shape[1]; first += block_terms) {
    const Index terms = std::min(block_terms, a.shape[1] - first);
    const Values left = a.values({{place.start[0], first}, {rows, terms}});
    const Values right = b.values({{first, 0}, {terms, columns}});
    add_product(dense(left.data(), {rows, terms}), dense(right.data(), {terms, columns}),
                dense(result.product.data(), place.count));
    result.a_norm += squared_norm(left);
    result.b_norm += squared_norm(right);
  }
  return result;
}

/// Calls `compare(place, product)` for blocks of rows, and returns the squared product of the factors' norms.
template <class Compare>
long double for_rows_of_product(const ItemArray& a, const ItemArray& b, const Compare& compare) {
  long double a_norm = 0;
  long double b_norm = 0;
  const Partition blocks(whole({a.shape[0], b.shape[1]}), {256, std::max<Index>(b.shape[1], 1)});
  for (Index block = 0; block < blocks.size(); ++block) {
    const Rows rows = multiply(a, b, blocks[block]);
    compare(blocks[block], rows.product);
    a_norm += rows.a_norm;
    b_norm = rows.b_norm;
  }
  return a_norm * b_norm;
}

/// How many columns at each side of a product are worth their time.
Index affordable_width(const ItemArray& a) {
  return std::clamp<Index>((1 << 22) / std::max<Index>(element_count(a.shape), 1), 1, 16);
}

}  // namespace

Deviation check_product(const ItemArray& a, const ItemArray& b, const Epilogue& epilogue) {
  const Index width = affordable_width(a);
  Deviation deviation{.tolerance = residual_tolerance(epilogue.is_double)};
  const auto compare = [&](const Region& place, const Values& product) {
    const Values added =
        epilogue.addend ? outer_columns(*epilogue.addend, width).values(place) : Values(place.size());
    const Values out = outer_columns(epilogue.out, width).values(place);
    for (Index i = 0; i < place.size(); ++i) {
      deviation.add(out[i], epilogue.alpha * product[i] + epilogue.beta * added[i]);
    }
    deviation.scale += Deviation::square(epilogue.beta) * squared_norm(added);
  };
  const long double norms = for_rows_of_product(a, outer_columns(b, width), compare);
  deviation.scale += Deviation::square(epilogue.alpha) * norms;
  return deviation;
}

Deviation check_residual(const ItemArray& a, const ItemArray& b, const ItemArray& exact, bool is_double) {
  const Index width = affordable_width(a);
  Deviation deviation{.tolerance = residual_tolerance(is_double)};
  const auto compare = [&](const Region& place, const Values& product) {
    const Values wanted = outer_columns(exact, width).values(place);
    for (Index i = 0; i < place.size(); ++i) deviation.add(product[i], wanted[i]);
  };
  deviation.scale = for_rows_of_product(a, outer_columns(b, width), compare);
  return deviation;
}

Deviation check_gram(const ItemArray& a, const GramForm& form, const Epilogue& epilogue) {
  const Index width = a.shape[0] <= 8192 ? 16 : 2;
  const ItemArray outer = remembering(outer_columns(a, width));
  const Index n = outer.shape[1];
  const Rows rows = multiply(conjugated(transposed(outer), form.conjugates_first),
                             conjugated(outer, form.conjugates_second), whole({n, n}));
  const Values c = epilogue.addend ? all_of(corners(*epilogue.addend, width)) : Values(n * n);
  const Values out = all_of(corners(epilogue.out, width));
  const bool is_hermitian = form.conjugates_first || form.conjugates_second;
  const auto entry = [&](Index i, Index j) {
    return epilogue.alpha * rows.product[i * n + j] + epilogue.beta * c[i * n + j];
  };
  const auto exact = [&](Index i, Index j) -> c128 {
    if (i == j) return {entry(i, j).re, is_hermitian ? 0 : entry(i, j).im};
    if (i > j || !form.has_lower) return entry(i, j);
    return is_hermitian ? conj(entry(j, i)) : entry(j, i);
  };
  Deviation deviation{.tolerance = residual_tolerance(epilogue.is_double),
                      .scale = Deviation::square(epilogue.alpha) * rows.a_norm * rows.b_norm};
  for (Index e = 0; e < n * n; ++e) {
    const Index i = e / n;
    const Index j = e % n;
    if (i == j || (i > j ? form.has_lower : form.has_upper)) {
      deviation.add(out[e], exact(i, j));
      const c128 added = i > j || !form.has_lower ? c[e] : c[j * n + i];
      deviation.scale += Deviation::square(epilogue.beta) * Deviation::square(added);
    } else {
      // A copy of C is held to its own size, and stays out of the scale: with a small beta it would hide
      // any error in the rest.
      const long double allowed = deviation.tolerance * deviation.tolerance * Deviation::square(c[e]);
      const bool is_copy = Deviation::is_finite(out[e]) && Deviation::square(out[e] - c[e]) <= allowed;
      deviation.add(is_copy ? c[e] : out[e], c[e]);
    }
  }
  return deviation;
}

}  // namespace crunch::reference
