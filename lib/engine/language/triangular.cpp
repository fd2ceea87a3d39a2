#include "engine/language/triangular.hpp"

#include <fmt/core.h>

#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/matrix_product.hpp"

namespace crunch::language {

Array triangular_solution(Array a, Array b, const ops::TriangularSettings& settings) {
  Builder& builder = *a.builder;
  if (a.rank() < 2 || b.rank() == 0 || b.extent(b.rank() == 1 ? -1 : -2) != a.extent(-2)) {
    throw InputError(fmt::format("b needs as many rows as the matrix a; the shapes are {} and {}",
                                 to_string(a.shape()), to_string(b.shape())));
  }
  const bool is_vector = b.rank() == 1;
  require_known_layout(a);
  if (!is_vector) require_known_layout(b);
  require_aligned_matrices(a, settings.op == ops::MatrixOp::none ? -2 : -1, b);
  const Type data = common_type(builder, {as_floating(a), as_floating(b)});
  a = converted(a, data);
  b = converted(is_vector ? expanded(b, 1) : b, data);
  const Array x = builder.call(
      "solve_triangular",
      ops::make_triangular_solve(builder.value_of(a), builder.value_of(b), settings, builder.messages),
      {a, b})[0];
  return (is_vector ? dropped(x, -1) : x).arranged_as(Arrangement::transposed);
}

}  // namespace crunch::language
