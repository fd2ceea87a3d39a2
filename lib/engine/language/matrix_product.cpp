#include "engine/language/matrix_product.hpp"

#include <fmt/core.h>

#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/ops/algebra/gram.hpp"
#include "engine/ops/algebra/matmul.hpp"

namespace crunch::language {
namespace {

/// A slab may take a part of a larger product. The shapes alone decide, and so fix the bits.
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
                              {operand})[0];
  result.is_conjugated = a.is_conjugated && b.is_conjugated;
  return result;
}

/// Takes a transposed `factor` back to how it is stored, and returns what the kernel must then do to it.
ops::MatrixOp as_stored(Array& factor) {
  const Array other = swapped_axes(factor, -1, -2);
  if (!is_stored(other)) return ops::MatrixOp::none;
  factor = without_conjugate(other);
  return other.is_conjugated ? ops::MatrixOp::conjugate_transpose : ops::MatrixOp::transpose;
}

Array general_product(Array a, Array b, bool is_symmetric) {
  const Index rows = a.extent(-2);
  const Index columns = b.extent(-1);
  const bool is_small = std::max(rows, columns) <= longest_side && a.extent(-1) <= longest_inner;
  const ops::MatmulSettings settings{is_small || rows > 1 ? as_stored(a) : ops::MatrixOp::none,
                                     is_small || columns > 1 ? as_stored(b) : ops::MatrixOp::none};
  Builder& builder = *a.builder;
  const graph::Value left = builder.value_of(a);
  const graph::Value right = builder.value_of(b);
  return builder.call("matmul",
                      is_small
                          ? ops::make_matmul(left, right, settings, builder.messages)
                          : ops::make_large_product(left, right, settings, is_symmetric, builder.messages),
                      {a, b})[0];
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
  const Type data = arithmetic_type(*a.builder, common_type(*a.builder, {a, b}));
  shape->insert(shape->end(), {a.extent(-2), b.extent(-1)});
  if (a.size() == 0 || b.size() == 0) return a.builder->constant(*shape, data, {});
  if (!data.is_floating()) return exact_product(a, b, data);
  const bool is_with_transpose = a.base == b.base && swapped_axes(a, -1, -2).view == b.view;
  if (is_with_transpose && b.extent(-1) <= longest_side) return gram_product(a, b);
  return general_product(converted(a, data), converted(b, data), is_with_transpose && !a.is_complex());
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
