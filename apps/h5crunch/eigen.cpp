#include "engine/ops/algebra/eigen.hpp"

#include "base/sys/parse.hpp"
#include "engine/language/array_manipulation.hpp"
#include "engine/language/elementwise.hpp"
#include "engine/language/orthogonal_factors.hpp"
#include "engine/language/row_factors.hpp"
#include "engine/ops/algebra/lstsq.hpp"
#include "engine/ops/algebra/right_sides.hpp"
#include "matrix_options.hpp"

namespace crunch::app {
namespace {

Options decomposition_options(const std::string& matrices) {
  return {{"A", "", "The address of the " + matrices + ", along the last two axes"},
          {"--values-only", "", "Write no vectors"},
          {"--largest", "K", "Write only the K largest values, and their vectors"},
          column_major_option()};
}

ops::SpectrumSettings spectrum_settings(const Arguments& arguments) {
  return {.has_vectors = !arguments.has("--values-only"),
          .largest = arguments.parsed("--largest", integer_between(1, ops::max_result_width)),
          .column_major = arguments.has("--column-major")};
}

ops::NodePointer eigh_node(const Arguments& arguments, Operands& operands) {
  const ops::SpectrumSettings settings = spectrum_settings(arguments);
  return ops::make_eigh(operands.open({"A"})[0], settings, operands.messages);
}

ops::Items stored_matrices(const graph::Value& value, Operands& operands) {
  return ops::matrices_of(ops::require_dense(value), {-2, -1}, operands.arguments.has("--column-major"),
                          operands.messages);
}

bool streams(const ops::Items& a) {
  return element_count(a.shape) > 0 && language::is_long(a.extent(0), a.extent(1));
}

job::Task svd_task(const Arguments& arguments, job::Inputs& inputs) {
  const ops::SpectrumSettings settings = spectrum_settings(arguments);
  const std::vector<std::string> suffixes{"", "_u", "_vh"};
  Operands operands{arguments, inputs};
  const graph::Value value = operands.open({"A"})[0];
  const ops::Items a = stored_matrices(value, operands);
  if (!streams(a))
    return operands.task(operands.call("svd", ops::make_svd(value, settings, operands.messages)), suffixes);
  ops::require_within_spectrum(a, settings.largest, operands.messages);
  const language::Array matrices =
      operands.by_rows(operands.arrays_in(ops::item_grid({a}, {}, value.type))[0]);
  std::vector<language::Array> factors =
      language::singular_factors("svd", matrices, settings.has_vectors, settings.largest);
  for (std::size_t i = 1; i < factors.size(); ++i) factors[i] = operands.by_rows(factors[i]);
  return operands.task_of_steps(factors, suffixes);
}

/// X and the ranks.
std::vector<language::Array> streamed_lstsq(const std::vector<graph::Value>& values,
                                            const ops::LstsqSettings& settings, Operands& operands) {
  using namespace language;
  const ops::Items a = stored_matrices(values[0], operands);
  const ops::Items b = ops::right_hand_sides(a, ops::require_dense(values[1]), settings.vectors,
                                             settings.column_major, operands.messages);
  const bool has_vectors = b.axes.size() == 1;
  const Type type = promoted(values[0].type, values[1].type);
  const std::vector<Array> arrays = operands.arrays_in(ops::item_grid({a, b}, {}, type));
  const auto widened = [](const Array& array) { return converted(array, {true, array.is_complex()}); };
  const auto [x, ranks] =
      least_squares(widened(operands.by_rows(arrays[0])),
                    widened(has_vectors ? expanded(arrays[1], -1) : operands.by_rows(arrays[1])),
                    std::min(settings.rcond.value_or(ops::default_rcond(a)), 1.0));
  return {converted(has_vectors ? dropped(x, -1) : operands.by_rows(x), type), ranks};
}

job::Task lstsq_task(const Arguments& arguments, job::Inputs& inputs) {
  const ops::LstsqSettings settings{.rcond = arguments.parsed("--rcond", parse_non_negative),
                                    .vectors = vectors_said(arguments),
                                    .column_major = arguments.has("--column-major")};
  Operands operands{arguments, inputs};
  operands.inner_axes = {operands.row_axis(), operands.row_axis()};
  const std::vector<graph::Value> values = operands.open({"A", "B"});
  const std::vector<std::string> suffixes{"", "_rank"};
  if (streams(stored_matrices(values[0], operands)))
    return operands.task_of_steps(streamed_lstsq(values, settings, operands), suffixes);
  return operands.task(
      operands.call("lstsq", ops::make_lstsq(values[0], values[1], settings, operands.messages)), suffixes);
}

}  // namespace

Command eigh_command() {
  return operation_command({"eigh",
                            "Rising eigenvalues as NAME, and the vectors as NAME_vectors",
                            "h5crunch eigh csm.h5 --largest 2 -o modes.h5",
                            decomposition_options("Hermitian matrices, whose lower triangles are read"),
                            {}},
                           eigh_node, {"", "_vectors"});
}

Command svd_command() {
  return job_command({"svd",
                      "Falling singular values as NAME, with NAME_u and NAME_vh",
                      "h5crunch svd run.h5:/samples --values-only -o singular.h5",
                      decomposition_options("tall or wide matrices"),
                      {}},
                     svd_task);
}

Command lstsq_command() {
  const Options options{
      {"A", "", "The address of the tall or wide matrices, along the last two axes"},
      {"--rcond", "R",
       "Singular values up to R times the largest are zero (default: 2.2e-16 times A's longer side)"}};
  return job_command({"lstsq",
                      "Least squares: the X of least norm as NAME, and NAME_rank",
                      "h5crunch lstsq csm.h5 steering.h5:/vectors --vectors --rcond 1e-4 -o fit.h5",
                      options + right_side_options() + Options{column_major_option()},
                      {}},
                     lstsq_task);
}

}  // namespace crunch::app
