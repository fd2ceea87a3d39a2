#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/orthogonal_factors.hpp"
#include "engine/language/reductions.hpp"
#include "engine/language/row_factors.hpp"
#include "engine/ops/algebra/eigen.hpp"
#include "engine/ops/algebra/lstsq.hpp"

namespace crunch::language {
namespace {

Array transpose_of(const Array& matrices) { return swapped_axes(matrices, -1, -2); }

/// Turns the columns of `u` so that in each the first element within 1% of the largest magnitude is real and
/// positive, as the kernels do, and the rows of `vh` with them.
void fix_phases(Array& u, Array& vh) {
  const Over rows{{u.rank() - 2}, true};
  const Array size = apply(Function::abs, {u});
  const Array is_large = apply(Function::less_equal, {0.99 * reduced(ops::Reduction::max, size, rows), size});
  const Array is_pivot = apply(Function::equal, {expanded(ramp(*u.builder, u.extent(-2)), 1),
                                                 reduced(ops::Reduction::argmax, is_large, rows)});
  const Array pivot = sum(where(is_pivot, u, 0), rows);
  const Array phase = pivot / apply(Function::abs, {pivot});
  vh = vh * transpose_of(phase);
  u = u.is_complex() ? where(is_pivot, size, u * apply(Function::conj, {phase})) : u * phase;
}

/// For each matrix, a power of two that takes it away from the ends of the range.
Array safe_factor(const Array& a) {
  const Array one = a.builder->constant({}, dtype::float64, {c128{1, 0}});
  if (a.size() == 0) return one;
  const Array peak =
      reduced(ops::Reduction::max, apply(Function::abs, {a}), {{a.rank() - 2, a.rank() - 1}, true});
  return where(apply(Function::less, {peak, 0x1p-800}), 0x1p300,
               where(apply(Function::less, {0x1p800, peak}), 0x1p-300, one));
}

}  // namespace

// A long matrix has the singular values of its triangle. A wide one is Rᵀ Qᵀ.
std::vector<Array> singular_factors(const char* name, const Array& a, bool has_vectors,
                                    std::optional<Index> largest) {
  Builder& builder = *a.builder;
  if (a.size() == 0 || !is_long(a.extent(-2), a.extent(-1)))
    return builder.call(name, ops::make_svd(builder.value_of(a), {has_vectors, largest}, builder.messages),
                        {a});
  const bool is_wide = a.extent(-2) < a.extent(-1);
  const Array tall = is_wide ? transpose_of(a) : a;
  const ThinFactors tree = has_vectors ? thin_factors(tall) : ThinFactors{RowFactors("qr", tall).r(), {}};
  const std::vector<Array> small =
      singular_factors(name, is_wide ? transpose_of(tree.r) : tree.r, has_vectors, largest);
  if (!has_vectors) return small;
  Array u = is_wide ? small[1] : tree.times(small[1]);
  Array vh = is_wide ? transpose_of(tree.times(transpose_of(small[2]))) : small[2];
  if (!is_wide) fix_phases(u, vh);
  std::vector<Array> factors{small[0], with_matrix_axes(u, a, -2, {}), with_matrix_axes(vh, a, {}, -1)};
  for (Array& factor : factors) factor.arrangement = a.arrangement;
  return factors;
}

InverseFactors inverse_factors(const char* name, const Array& a, double rcond) {
  const Array factor = safe_factor(a);
  const std::vector<Array> factors = singular_factors(name, a * factor, true);
  const Array& s = factors[0];
  const int last = s.rank() - 1;
  const Array is_kept =
      apply(Function::less, {rcond * sliced(s, last, {0, std::min<Index>(s.extent(-1), 1)}), s});
  return {adjoint_of(factors[2]) * expanded(where(is_kept, 1 / s, 0.0), -2), adjoint_of(factors[1]) * factor,
          sum(is_kept, {{last}}) - apply(Function::isnan, {sum(s, {{last}})})};
}

std::pair<Array, Array> least_squares(const Array& a, const Array& b, double rcond) {
  Builder& builder = *a.builder;
  // A node takes each B whole, while a product can be cut into tiles.
  constexpr Index most_whole_columns = 16;
  const bool streams = a.size() > 0 && b.size() > 0 && is_long(a.extent(-2), a.extent(-1));
  if (b.extent(-1) > most_whole_columns || (streams && a.extent(-2) < a.extent(-1))) {
    const InverseFactors inverse = inverse_factors("lstsq", a, rcond);
    const Array x = product(inverse.left, product(inverse.right, b));
    return {x, broadcast_to(inverse.rank, {x.shape().begin(), x.shape().end() - 2})};
  }
  const Type data = common_type(builder, {a, b});
  std::vector<Array> both{converted(a, data), converted(b, data)};
  if (streams) {
    const RowFactors tree("qr", both[0]);
    both = {with_matrix_axes(tree.r(), a, {}, -1), with_matrix_axes(tree.adjoint_times(both[1]), b, {}, -1)};
  }
  const ops::LstsqSettings settings{.rcond = rcond, .vectors = false};
  const std::vector<Array> results = builder.call(
      "lstsq",
      ops::make_lstsq(builder.value_of(both[0]), builder.value_of(both[1]), settings, builder.messages),
      both);
  return {results[0], results[1]};
}

}  // namespace crunch::language
