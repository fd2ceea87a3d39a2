#include "engine/ops/algebra/qr.hpp"

#include "engine/language/orthogonal_factors.hpp"
#include "engine/language/row_factors.hpp"
#include "matrix_options.hpp"

namespace crunch::app {
namespace {

job::Task qr_task(const Arguments& arguments, job::Inputs& inputs) {
  const ops::QrSettings settings{.is_positive = true, .column_major = arguments.has("--column-major")};
  Operands operands{arguments, inputs};
  const graph::Value value = operands.open({"A"})[0];
  const ops::Items a =
      ops::matrices_of(ops::require_dense(value), {-2, -1}, settings.column_major, operands.messages);
  ops::require_width(a, std::min(a.extent(0), a.extent(1)));
  if (a.extent(1) > 0 && a.extent(1) <= a.extent(0) && !language::is_long(a.extent(0), a.extent(1)))
    return operands.task(operands.call("qr", ops::make_qr(value, settings, operands.messages)), {"", "_r"});
  const language::Array matrices =
      operands.by_rows(operands.arrays_in(ops::item_grid({a}, {}, value.type))[0]);
  const auto [q, r] = language::reduced_qr(matrices, language::Signs::positive);
  return operands.task_of_steps({operands.by_rows(q), operands.by_rows(r)}, {"", "_r"});
}

}  // namespace

Command qr_command() {
  const Options options{{"A", "", "The address of the tall or wide matrices, along the last two axes"},
                        column_major_option()};
  return job_command({"qr",
                      "Reduced QR factors: Q as NAME, and R as NAME_r",
                      "h5crunch qr run.h5:/samples -o basis.h5:/q",
                      options,
                      {}},
                     qr_task);
}

}  // namespace crunch::app
