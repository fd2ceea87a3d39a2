#include "crunch/ops/cholesky.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

std::unique_ptr<stream::Operation> make(const Arguments& arguments, stream::Inputs& inputs) {
  return ops::make_cholesky({.a = arguments.text("A"),
                             .ridge = ridge_of(arguments),
                             .column_major = arguments.has("--column-major")},
                            inputs);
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
                           make);
}

}  // namespace crunch::app
