#include "engine/language/matrix_product.hpp"

#include <fmt/core.h>

#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/reductions.hpp"
#include "engine/ops/algebra/gram.hpp"
#include "engine/ops/algebra/matmul.hpp"

namespace crunch::language {
namespace {

/// Longer sides are cut into tiles, which a slab can take some of. The shapes alone decide, and so fix the
/// bits.
constexpr Index longest_side = 256;
constexpr Index longest_inner = 1024;

Array without_conjugate(Array array) {
  array.is_conjugated = false;
  return array;
}

/// Whether it is a value of the graph as that lies, so that no kernel need copy it.
bool is_stored(const Array& array) { return array.view == ops::View::of_all(array.shape()); }

/// For `a` that is the transpose of `b`, but for conjugates.
Array gram_product(const Array& a, const Array& b) {
  Builder& builder = *a.builder;
  const bool takes_a = is_stored(a);
  const Array operand = without_conjugate(takes_a ? a : b);
  const bool of_rows = b.is_conjugated && !a.is_conjugated;
  const ops::GramSettings settings{.axes = takes_a == of_rows ? Shape{-2, -1} : Shape{-1, -2},
                                   .of_rows = of_rows,
                                   .conjugate = a.is_conjugated != b.is_conjugated};
  Array result = builder.call("gram", ops::make_gram({builder.value_of(operand)}, settings, builder.messages),
                              {operand}, a.data.kind)[0];
  result.is_conjugated = a.is_conjugated && b.is_conjugated;
  return result;
}

Array small_product(Array a, Array b) {
  const auto op_of = [](Array& factor) {
    const Array other = swapped_axes(factor, -1, -2);
    if (!is_stored(other)) return ops::MatrixOp::none;
    factor = without_conjugate(other);
    return other.is_conjugated ? ops::MatrixOp::conjugate_transpose : ops::MatrixOp::transpose;
  };
  const ops::MatmulSettings settings{op_of(a), op_of(b)};
  Builder& builder = *a.builder;
  return builder.call("matmul",
                      ops::make_matmul(builder.value_of(a), builder.value_of(b), settings, builder.messages),
                      {a, b}, a.data.kind)[0];
}

/// About half of `longest`, and a divisor of `extent` if one is near.
Index tile_for(Index extent, Index longest) {
  if (extent <= longest) return extent;
  for (Index tile = longest / 2; tile >= longest / 4; --tile) {
    if (extent % tile == 0) return tile;
  }
  return even_part(extent, longest / 2);
}

/// (..., m, n) becomes (..., tiles down, tiles across, rows, columns), padded with zeros.
Array tiled(Array matrix, Index rows, Index columns) {
  const Index m = matrix.extent(-2);
  const Index n = matrix.extent(-1);
  matrix = padded(padded(matrix, matrix.rank() - 2, 0, round_up(m, rows) - m), matrix.rank() - 1, 0,
                  round_up(n, columns) - n);
  Shape shape(matrix.shape().begin(), matrix.shape().end() - 2);
  shape.insert(shape.end(), {ceil_div(m, rows), rows, ceil_div(n, columns), columns});
  return swapped_axes(reshaped(matrix, shape), -3, -2);
}

Array tiled_product(const Array& a, const Array& b) {
  const Index rows = tile_for(a.extent(-2), longest_side);
  const Index inner = tile_for(a.extent(-1), longest_inner);
  const Index columns = tile_for(b.extent(-1), longest_side);
  // The batch axes end in the tiles down, across, and along the inner axis.
  const Array terms = small_product(expanded(tiled(a, rows, inner), -4),
                                    expanded(swapped_axes(tiled(b, inner, columns), -4, -3), -5));
  const Array tiles =
      swapped_axes(terms.extent(-3) == 1 ? dropped(terms, -3) : sum(terms, {{terms.rank() - 3}}), -3, -2);
  Shape shape(tiles.shape().begin(), tiles.shape().end() - 4);
  shape.insert(shape.end(), {tiles.extent(-4) * rows, tiles.extent(-2) * columns});
  const Array all = reshaped(tiles, shape);
  const Array result =
      sliced(sliced(all, all.rank() - 2, {0, a.extent(-2)}), all.rank() - 1, {0, b.extent(-1)});
  Builder& builder = *a.builder;
  Axes axes = builder.axes_of(result);
  axes.end()[-2] = builder.axes_of(a).end()[-2];
  axes.back() = builder.axes_of(b).back();
  return builder.with_axes(result, axes);
}

}  // namespace

Array product(Array a, Array b) {
  const std::string shapes =
      fmt::format("the shapes are {} and {}", to_string(a.shape()), to_string(b.shape()));
  if (a.rank() == 0 || b.rank() == 0) throw InputError("@ takes no single numbers; " + shapes);
  if (a.extent(-1) != b.extent(b.rank() == 1 ? -1 : -2))
    throw InputError("@ needs equal inner axes; " + shapes);
  if (a.rank() == 1) return dropped(product(expanded(a, 0), b), b.rank() == 1 ? -1 : -2);
  if (b.rank() == 1) return dropped(product(a, expanded(b, 1)), -1);
  std::optional<Shape> shape =
      ops::broadcast({a.shape().begin(), a.shape().end() - 2}, {b.shape().begin(), b.shape().end() - 2});
  if (!shape) throw InputError("@ needs batch axes that broadcast; " + shapes);
  require_aligned_matrices(a, -1, b);
  const DataType data = common_type(*a.builder, {a, b});
  if (data.kind == Kind::boolean) throw InputError("@ takes no booleans; convert them with astype");
  shape->insert(shape->end(), {a.extent(-2), b.extent(-1)});
  if (a.size() == 0 || b.size() == 0) return a.builder->constant(*shape, data, {});
  if (a.base == b.base && swapped_axes(a, -1, -2).view == b.view && b.extent(-1) <= longest_side)
    return gram_product(a, b);
  a = converted(a, data);
  b = converted(b, data);
  const bool is_small = std::max(a.extent(-2), b.extent(-1)) <= longest_side && a.extent(-1) <= longest_inner;
  return is_small ? small_product(a, b) : tiled_product(a, b);
}

Array adjoint_of(const Array& matrices) { return apply(Function::conj, {swapped_axes(matrices, -1, -2)}); }

Array matrix_product(const Array& a, const Array& b) {
  if (a.rank() >= 2) require_known_layout(a);
  if (b.rank() >= 2) require_known_layout(b);
  return product(a, b);
}

void require_known_layout(const Array& matrices) {
  if (!matrices.is_from_matlab) return;
  throw InputError(
      "this takes a MATLAB variable, which is stored transposed; give --column-major to see the inputs as "
      "MATLAB shows them, or --row-major to see them as h5py does");
}

}  // namespace crunch::language
