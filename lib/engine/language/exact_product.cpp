// The kernels multiply only floating matrices. But doubles add whole numbers exactly up to 2^53, in any
// order. So integers are cut into limbs, a = a0 + a1 2^w + ..., that are narrow enough for that, and the
// products of the limbs are shifted and added as integers. Up to 16 bits, one limb usually holds all.

#include <algorithm>
#include <bit>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

/// With so few rows or columns, the limbs would cost more than the products themselves.
constexpr Index most_without_limbs = 8;

Index bits_of(Type type) { return type.is_boolean() ? 1 : 8 * type.bytes(); }

/// In double, the lowest first. The highest has the sign.
std::vector<Array> limbs_of(const Array& array, Index width) {
  if (bits_of(array.type) <= width) return {converted(array, dtype::float64)};
  Builder& builder = *array.builder;
  const Array wide = converted(array, dtype::int64);
  std::vector<Array> limbs;
  for (Index shift = 0; shift < bits_of(array.type); shift += width) {
    Object limb = shift == 0 ? wide : operate(builder, ">>", wide, shift);
    if (shift + width < bits_of(array.type)) limb = operate(builder, "&", limb, (Index{1} << width) - 1);
    limbs.push_back(converted(limb.array, dtype::float64));
  }
  return limbs;
}

std::vector<Array> each_transposed(std::vector<Array> matrices) {
  for (Array& one : matrices) one = swapped_axes(one, -1, -2);
  return matrices;
}

Array product_by_limbs(const Array& a, const Array& b, Index width, Index result_bits) {
  // The limbs of `x.T @ x` are transposes too, and so give Gram matrices.
  const bool is_gram = a.base == b.base && swapped_axes(a, -1, -2).view == b.view;
  const bool takes_b = is_gram && b.builder->is_whole(b);
  const std::vector<Array> left = takes_b ? each_transposed(limbs_of(b, width)) : limbs_of(a, width);
  const std::vector<Array> right = is_gram ? each_transposed(left) : limbs_of(b, width);
  std::optional<Array> total;
  for (Index i = 0; i < std::ssize(left); ++i) {
    for (Index j = 0; j < std::ssize(right) && (i + j) * width < result_bits; ++j) {
      const Array term = converted(product(left[i], right[j]), dtype::int64);
      total = total ? *total + operate(*a.builder, "<<", term, (i + j) * width) : term;
    }
  }
  return total.value();
}

Array product_by_sums(const Array& a, const Array& b) {
  const auto factor = [](const Array& matrices, Index new_axis) {
    return expanded(converted(matrices, dtype::int64), new_axis).arranged_as(Arrangement::bare);
  };
  const Array terms = factor(a, -1) * factor(b, -3);
  Array sums = sum(terms, {{terms.rank() - 2}});
  sums.arrangement = std::min(a.arrangement, b.arrangement);
  return sums;
}

}  // namespace

Array exact_product(const Array& a, const Array& b, Type type) {
  const Index room = 53 - std::bit_width(static_cast<std::uint64_t>(a.extent(-1)));
  const Index bits = bits_of(a.type) + bits_of(b.type);
  const bool takes_sums = bits > room && std::min(a.extent(-2), b.extent(-1)) <= most_without_limbs;
  return converted(takes_sums ? product_by_sums(a, b)
                              : product_by_limbs(a, b, bits <= room ? room : room / 2, bits_of(type)),
                   type);
}

}  // namespace crunch::language
