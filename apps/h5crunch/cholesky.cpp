#include "engine/ops/algebra/cholesky.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

ops::NodePointer cholesky_node(const Arguments& arguments, Operands& operands) {
  const ops::CholeskySettings settings{.ridge = ridge_of(arguments),
                                       .column_major = arguments.has("--column-major")};
  return ops::make_cholesky(operands.open({"A"})[0], settings, operands.messages);
}

}  // namespace

Command cholesky_command() {
  const Options options{
      {"A", "", "The address of the positive definite matrices; their lower triangle is read"},
      ridge_option(),
      column_major_option()};
  return operation_command({"cholesky",
                            "Cholesky factors: the lower L with L L^H = A",
                            "h5crunch cholesky covariance.h5 --ridge 1e-6 -o factor.h5",
                            options,
                            {}},
                           cholesky_node);
}

}  // namespace crunch::app
