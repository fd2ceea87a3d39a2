#include "engine/ops/algebra/qr.hpp"

#include "matrix_options.hpp"

namespace crunch::app {
namespace {

ops::NodePointer qr_node(const Arguments& arguments, Operands& operands) {
  return ops::make_qr(operands.open({"A"})[0], {.column_major = arguments.has("--column-major")},
                      operands.messages);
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
                           qr_node, {"", "_r"});
}

}  // namespace crunch::app
