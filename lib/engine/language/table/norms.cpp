#include <cmath>

#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/reductions.hpp"

namespace crunch::language {
namespace {

/// The greatest of `magnitudes` for a positive `order`, which is zero if there are none, or else the least.
Array extreme_for(double order, const Array& magnitudes, const Over& over) {
  if (order > 0 && over.terms(magnitudes) == 0) return sum(magnitudes, over);
  return reduced(order > 0 ? ops::Reduction::max : ops::Reduction::min, magnitudes, over);
}

Array vector_norm(const Array& x, const Object& ord, const Over& over) {
  if (!ord.is_none() && !ord.is_number())
    throw InputError("vectors have no norm of the order " + ord.describe());
  const double order = ord.is_none() ? 2 : ord.real();
  if (order == 2) return root_of_squares(x, over, 1);
  if (order == 0) return converted(sum(converted(x, dtype::boolean), over), x.type.real());
  const Array magnitudes = apply(Function::abs, {x});
  if (std::isinf(order)) return extreme_for(order, magnitudes, over);
  if (order == 1) return sum(magnitudes, over);
  return apply(Function::power, {sum(apply(Function::power, {magnitudes, order}), over), 1 / order})
      .in_units(x.units);
}

/// Of the matrices along the last two axes, by another order than Frobenius's.
Array last_matrix_norm(const Array& x, const Object& ord) {
  const Over last{{x.rank() - 2}};
  const auto singular_values = [&] {
    if (x.size() == 0) return diagonal(apply(Function::abs, {x}), 0, -2, -1);
    return called(*x.builder, "svdvals", {x}).array.in_units(x.units);
  };
  if (ord.describe() == "'nuc'") return sum(singular_values(), last);
  const double order = ord.is_number() ? ord.real() : 0;
  if (std::abs(order) == 2) return extreme_for(order, singular_values(), last);
  if (std::abs(order) != 1 && !std::isinf(order))
    throw InputError("matrices have no norm of the order " + ord.describe());
  require_known_layout(x);
  return extreme_for(order, sum(apply(Function::abs, {x}), {{x.rank() - (std::isinf(order) ? 1 : 2)}}), last);
}

/// `over` has the axis of the rows, and then that of the columns.
Array matrix_norm(const Array& x, const Object& ord, const Over& over) {
  if (ord.is_none() || ord.text == "fro" || ord.text == "f") return root_of_squares(x, over, 1);
  Array norms = last_matrix_norm(moved_axes(x, {over.axes[0], over.axes[1]}, {-2, -1}), ord);
  if (!over.keeps_axes) return norms;
  return expanded(expanded(norms, std::ranges::min(over.axes)), std::ranges::max(over.axes));
}

Array norm_of(const Array& array, const Given& given) {
  const Array x = as_floating(array);
  const Over over = over_given(x, given["axis"], given["keepdims"]);
  if (given["axis"].is_none() && given["ord"].is_none()) return root_of_squares(x, over, 1);
  if (over.axes.empty() || over.axes.size() > 2) throw InputError("norm takes one axis or two");
  return over.axes.size() == 1 ? vector_norm(x, given["ord"], over) : matrix_norm(x, given["ord"], over);
}

Object cdist(const Given& given) {
  const auto points = [&](const char* name) {
    const Array rows = given.array(name);
    if (rows.rank() != 2 || rows.is_complex() || rows.extent(1) != given.array("XA").extent(1))
      throw InputError("cdist takes two real matrices with equally many columns");
    return converted(rows, dtype::float64).arranged_as(Arrangement::bare);
  };
  const Array first = points("XA");
  const Array differences = expanded(first, 1) - points("XB");
  if (given["metric"].string() == "sqeuclidean") return mean_of_squares(differences, {{2}}, 1);
  const auto order =
      one_of<double>(given["metric"], {{"'euclidean'", 2}, {"'sqeuclidean'", 2}, {"'cityblock'", 1}});
  return vector_norm(differences, order, {{2}});
}

}  // namespace

Chapter norms_chapter() {
  using G = const Given&;
  return {
      "Norms",
      {{"norm(x, ord=None, axis=None, keepdims=False)", "Of vectors along one axis, or of matrices along two",
        [](G given) { return norm_of(given.array("x"), given); }},
       {"scipy.linalg.norm(a, ord=None, axis=None, keepdims=False, check_finite=True)", "The same",
        [](G given) { return norm_of(given.array("a"), given); }},
       {"scipy.spatial.distance.cdist(XA, XB, metric='euclidean')",
        "The distances between all rows of XA and XB: 'euclidean', 'sqeuclidean' or 'cityblock'", cdist},
       {"vector_norm(x, axis=None, keepdims=False, ord=2)", "Of any order, with all these axes as one vector",
        [](G given) {
          const Array x = as_floating(given.array("x"));
          return vector_norm(x, given["ord"], over_given(x, given["axis"], given["keepdims"]));
        }},
       {"matrix_norm(x, keepdims=False, ord='fro')",
        "Of the last two axes: 'fro', 'nuc', or plus or minus 1, 2 or inf", [](G given) {
          const Array x = as_floating(given.array("x"));
          return matrix_norm(x, given["ord"], over_given(x, Object::of_shape({-2, -1}), given["keepdims"]));
        }}}};
}

}  // namespace crunch::language
