// The products beside `@` and `einsum`, which are made of those two or of sums.

#include <fmt/core.h>

#include <algorithm>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/axis_arguments.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

[[noreturn]] void refuse_factors(const std::string& need, const Array& a, const Array& b) {
  throw InputError(
      fmt::format("{}; the shapes are {} and {}", need, to_string(a.shape()), to_string(b.shape())));
}

/// Unlike `conj`, it leaves booleans as they are.
Array conjugated(const Array& array) { return array.is_complex() ? apply(Function::conj, {array}) : array; }

/// Over so many last axes. Unlike `sum`, it keeps the type of the products.
Array summed_products(const Array& a, const Array& b, int axes) {
  const Array products = a * b;
  Over over;
  for (int axis = products.rank() - axes; axis < products.rank(); ++axis) over.axes.push_back(axis);
  return converted(sum(products, over), products.type);
}

Array contracted_over(const Array& a, const Array& b, const Shape& of_a, const Shape& of_b) {
  const std::vector<int> first = axes_within(of_a, a.rank());
  const std::vector<int> second = axes_within(of_b, b.rank());
  if (!std::ranges::equal(first, second, [&](int i, int j) { return a.extent(i) == b.extent(j); }))
    refuse_factors("the axes that are summed must be equally long", a, b);
  if (a.rank() + b.rank() - std::ssize(first) > 32) refuse_factors("the product has over 32 axes", a, b);
  // A label that stands once is kept, in the order of the alphabet.
  const std::string letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdef";
  std::string subscripts = letters.substr(0, a.rank()) + ",";
  for (int axis = 0, next = a.rank(); axis < b.rank(); ++axis) {
    const auto pair = std::ranges::find(second, axis) - second.begin();
    subscripts += letters[pair < std::ssize(first) ? first[pair] : next++];
  }
  return einsum(subscripts, {a, b});
}

Array tensordot(const Array& a, const Array& b, const Object& axes) {
  if (axes.sort == Object::Sort::tuple) {
    if (axes.items.size() != 2) throw InputError("axes is a number, or a pair with the axes of each operand");
    return contracted_over(a, b, numbered_axes(a, axes.items[0]).integers(),
                           numbered_axes(b, axes.items[1]).integers());
  }
  const Index count = axes.integer();
  if (count < 0 || count > std::min(a.rank(), b.rank()))
    refuse_factors(fmt::format("there are no {} axes to sum", count), a, b);
  Shape last = all_axes(count);
  for (Index& axis : last) axis -= count;
  return contracted_over(a, b, last, all_axes(count));
}

Array dot(const Array& a, const Array& b) {
  if (a.rank() == 0 || b.rank() == 0) return a * b;
  if (a.rank() == 1 && b.rank() == 1 && a.size() == b.size()) return summed_products(a, b, 1);
  return a.rank() == 1 || b.rank() <= 2 ? matrix_product(a, b) : contracted_over(a, b, {-1}, {-2});
}

/// For each run of matrices from `first` to `last`, the place before which the cheapest order of products
/// cuts it. Matrix i has `sides[i]` rows. (Cormen et al., Introduction to Algorithms, on matrix chains.)
std::vector<std::vector<std::size_t>> cheapest_cuts(const std::vector<double>& sides) {
  const std::size_t count = sides.size() - 1;
  std::vector costs(count, std::vector<double>(count));
  std::vector cuts(count, std::vector<std::size_t>(count));
  for (std::size_t last = 1; last < count; ++last) {
    for (std::size_t first = last; first-- > 0;) {
      for (std::size_t cut = first + 1; cut <= last; ++cut) {
        const double cost =
            costs[first][cut - 1] + costs[cut][last] + sides[first] * sides[cut] * sides[last + 1];
        if (cut > first + 1 && cost >= costs[first][last]) continue;
        costs[first][last] = cost;
        cuts[first][last] = cut;
      }
    }
  }
  return cuts;
}

Object multi_dot(const Given& given) {
  constexpr std::size_t most_factors = 256;
  std::vector<Array> factors;
  for (const Object& item : given["arrays"].sequence()) factors.push_back(given.builder.array_of(item));
  if (factors.size() < 2 || factors.size() > most_factors)
    throw InputError(fmt::format("multi_dot takes 2 to {} arrays", most_factors));
  if (factors.size() == 2) return dot(factors[0], factors[1]);
  std::vector<double> sides;
  for (const Array& factor : factors) {
    const bool is_end = &factor == &factors.front() || &factor == &factors.back();
    if (factor.rank() != 2 && (factor.rank() != 1 || !is_end))
      throw InputError("multi_dot takes matrices, and at its ends also vectors");
    sides.push_back(sides.empty() && factor.rank() == 1 ? 1 : static_cast<double>(factor.extent(0)));
  }
  sides.push_back(factors.back().rank() == 1 ? 1 : static_cast<double>(factors.back().extent(1)));
  const auto cuts = cheapest_cuts(sides);
  const std::function<Array(std::size_t, std::size_t)> product_of = [&](std::size_t first, std::size_t last) {
    if (first == last) return factors[first];
    const Array left = product_of(first, cuts[first][last] - 1);
    return dot(left, product_of(cuts[first][last], last));
  };
  return product_of(0, factors.size() - 1);
}

Array vdot(const Array& a, const Array& b) {
  if (a.size() != b.size()) refuse_factors("vdot needs equally many elements", a, b);
  return summed_products(conjugated(a), reshaped(b, a.shape()), a.rank());
}

Array outer(const Array& a, const Array& b) {
  const Array product = expanded(reshaped(a, {-1}), 1) * expanded(reshaped(b, {-1}), 0);
  return product.arranged_as(Arrangement::transposed);
}

/// With the axis that the argument `axis` numbers or names as the last.
Array with_vectors_last(const Array& array, const Object& axis) {
  return moved_axes(array, {numbered_axes(array, axis).integer()}, {-1});
}

Object vecdot(const Given& given) {
  const Array a = with_vectors_last(given.array("x1"), given["axis"]);
  const Array b = with_vectors_last(given.array("x2"), given["axis"]);
  if (a.extent(-1) != b.extent(-1))
    refuse_factors("the vectors must be equally long", given.array("x1"), given.array("x2"));
  return summed_products(conjugated(a), b, 1);
}

Object matvec(const Given& given) {
  const Array matrices = given.array("x1");
  const Array vectors = given.array("x2");
  if (matrices.rank() < 2 || vectors.rank() < 1)
    refuse_factors("matvec takes matrices and vectors", matrices, vectors);
  require_known_layout(matrices);
  return dropped(product(matrices, expanded(vectors, -1)), -1);
}

Object vecmat(const Given& given) {
  const Array vectors = given.array("x1");
  const Array matrices = given.array("x2");
  if (vectors.rank() < 1 || matrices.rank() < 2)
    refuse_factors("vecmat takes vectors and matrices", vectors, matrices);
  require_known_layout(matrices);
  return dropped(product(expanded(conjugated(vectors), -2), matrices), -2);
}

/// The components lie along the last axes, and along the result's `axis`.
Array cross_product(const Array& a, const Array& b, Index axis) {
  const auto minor = [&](Index i, Index j) -> Object {
    const auto part = [](const Array& x, Index place) {
      return dropped(sliced(x, x.rank() - 1, {place, 1}), -1);
    };
    return part(a, i) * part(b, j) - part(a, j) * part(b, i);
  };
  if (a.extent(-1) == 2 && b.extent(-1) == 2) return minor(0, 1).array;
  if (a.extent(-1) != 3 || b.extent(-1) != 3) {
    throw InputError(fmt::format("cross takes vectors of 3 components, or two of 2; these have {} and {}",
                                 a.extent(-1), b.extent(-1)));
  }
  return stacked(*a.builder, {minor(1, 2), minor(2, 0), minor(0, 1)}, axis);
}

Object cross(const Given& given) {
  const auto axis = [&](const char* own) -> const Object& {
    return given[given["axis"].is_none() ? own : "axis"];
  };
  const Array a = given.array("a");
  const Array first = with_vectors_last(a, axis("axisa"));
  const Array second = with_vectors_last(given.array("b"), axis("axisb"));
  // A name stands for the place that it has in `a`, from the end.
  const bool is_named = axis("axisc").sort == Object::Sort::text;
  return cross_product(first, second, numbered_axes(a, axis("axisc")).integer() - (is_named ? a.rank() : 0));
}

Object linalg_cross(const Given& given) {
  if (with_vectors_last(given.array("x1"), given["axis"]).extent(-1) != 3)
    throw InputError("linalg.cross takes vectors of 3 components");
  return called(given.builder, "cross", {given["x1"], given["x2"], -1, -1, -1, given["axis"]});
}

Object kron(const Given& given) {
  Array a = given.array("a").arranged_as(Arrangement::bare);
  Array b = given.array("b").arranged_as(Arrangement::bare);
  while (a.rank() < b.rank()) a = expanded(a, 0);
  while (b.rank() < a.rank()) b = expanded(b, 0);
  Shape shape(a.rank());
  for (int axis = a.rank() - 1; axis >= 0; --axis) {
    shape[axis] = saturated_product({a.extent(axis), b.extent(axis)});
    a = expanded(a, axis + 1);
    b = expanded(b, axis);
  }
  return reshaped(a * b, shape);
}

}  // namespace

Chapter products_chapter() {
  using G = const Given&;
  return {
      "Products",
      {{"dot(a, b, !out=None)", "Summed over the last axis of a and the rows of b",
        [](G given) { return dot(given.array("a"), given.array("b")); }},
       {"multi_dot(arrays, !out=None)", "The product of several matrices, in the cheapest order", multi_dot},
       {"vdot(a, b)", "The sum of all conj(a) * b",
        [](G given) { return vdot(given.array("a"), given.array("b")); }},
       {"inner(a, b)", "Summed over the last axes of both",
        [](G given) {
          const Array a = given.array("a");
          const Array b = given.array("b");
          return a.rank() == 0 || b.rank() == 0 ? a * b : contracted_over(a, b, {-1}, {-1});
        }},
       {"outer(a, b, !out=None)", "Each element of a times each of b, as a matrix",
        [](G given) { return outer(given.array("a"), given.array("b")); }},
       {"linalg.outer(x1, x2)", "The same, of two vectors",
        [](G given) {
          const Array a = given.array("x1");
          const Array b = given.array("x2");
          if (a.rank() != 1 || b.rank() != 1) refuse_factors("linalg.outer takes two vectors", a, b);
          return outer(a, b);
        }},
       {"tensordot(a, b, axes=2)", "Summed over pairs of axes",
        [](G given) { return tensordot(given.array("a"), given.array("b"), given["axes"]); }},
       {"vecdot(x1, x2, axis=-1)", "The sums of conj(x1) * x2 along an axis", vecdot},
       {"matvec(x1, x2)", "Matrices times vectors", matvec},
       {"vecmat(x1, x2)", "Conjugated vectors times matrices", vecmat},
       {"cross(a, b, axisa=-1, axisb=-1, axisc=-1, axis=None)", "The cross product", cross},
       {"linalg.cross(x1, x2, axis=-1)", "The same, with one axis for all", linalg_cross},
       {"kron(a, b)", "The Kronecker product", kron}}};
}

}  // namespace crunch::language
