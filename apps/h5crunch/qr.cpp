#include "crunch/ops/qr.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

std::unique_ptr<stream::Operation> make(const Arguments& arguments, stream::Inputs& inputs) {
  return ops::make_qr({.a = arguments.text("A"), .column_major = arguments.has("--column-major")}, inputs);
}

}  // namespace

Command qr_command() {
  const Options options{{"A", "", "The address of the tall or square matrices, along the last two axes"},
                        column_major_option()};
  return operation_command({"qr",
                            "Reduced QR factors: Q as NAME, and R as NAME_r",
                            "h5crunch qr run.h5:/samples -o basis.h5:/q",
                            options,
                            {}},
                           make);
}

}  // namespace crunch::app
