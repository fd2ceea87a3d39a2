#include <fmt/core.h>

#include <cfloat>

#include "engine/language/alignment.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/function_table.hpp"
#include "engine/language/matrix_product.hpp"
#include "engine/language/reductions.hpp"
#include "engine/ops/algebra/eigen.hpp"

namespace crunch::language {
namespace {

std::vector<Array> eigenpairs(const char* name, const Given& given, bool has_vectors) {
  const std::string& triangle = given["UPLO"].string();
  if (triangle != "L" && triangle != "U" && triangle != "l" && triangle != "u")
    throw InputError("UPLO must be 'L' or 'U'");
  Array a = matrices_given(given, "a");
  if (has_vectors) require_known_layout(a);
  if (triangle == "U" || triangle == "u") a = adjoint_of(a);
  Builder& builder = given.builder;
  return builder.call(name, ops::make_eigh(builder.value_of(a), {has_vectors}, builder.messages), {a});
}

}  // namespace

Chapter eigen_chapter() {
  using G = const Given&;
  return {"Eigenproblems",
          {{"eigh(a, UPLO='L')", "Rising eigenvalues of a Hermitian matrix, and the vectors as columns",
            [](G given) {
              const std::vector<Array> pairs = eigenpairs("eigh", given, true);
              return Object::named_tuple({"eigenvalues", "eigenvectors"}, {pairs[0], pairs[1]});
            }},
           {"eigvalsh(a, UPLO='L')", "The eigenvalues alone",
            [](G given) { return eigenpairs("eigvalsh", given, false)[0]; }},
           {"scipy.linalg.eigh(a)", "As eigh",
            [](G given) { return called(given.builder, "eigh", {given["a"]}); }},
           {"scipy.linalg.eigvalsh(a)", "As eigvalsh",
            [](G given) { return called(given.builder, "eigvalsh", {given["a"]}); }}}};
}

}  // namespace crunch::language
