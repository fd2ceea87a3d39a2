#include "engine/ops/algebra/eigen.hpp"

#include "base/sys/parse.hpp"
#include "engine/ops/algebra/lstsq.hpp"
#include "matrix_options.hpp"

namespace crunch::app {
namespace {

Options decomposition_options(const std::string& matrices) {
  return {{"A", "", "The address of the " + matrices + ", along the last two axes"},
          {"--values-only", "", "Write no vectors"},
          {"--largest", "K", "Write only the K largest values, and their vectors"},
          column_major_option()};
}

template <auto make>
ops::NodePointer decomposition_node(const Arguments& arguments, Operands& operands) {
  const ops::SpectrumSettings settings{
      .has_vectors = !arguments.has("--values-only"),
      .largest = arguments.parsed("--largest", integer_between(1, ops::max_result_width)),
      .column_major = arguments.has("--column-major")};
  return make(operands.open({"A"})[0], settings, operands.messages);
}

job::Task lstsq_task(const Arguments& arguments, job::Inputs& inputs) {
  const ops::LstsqSettings settings{.rcond = arguments.parsed("--rcond", parse_non_negative),
                                    .vectors = vectors_said(arguments),
                                    .column_major = arguments.has("--column-major")};
  Operands operands{arguments, inputs};
  operands.inner_axes = {operands.row_axis(), operands.row_axis()};
  const std::vector<graph::Value> values = operands.open({"A", "B"});
  const std::vector<language::Array> results =
      operands.call("lstsq", ops::make_lstsq(values[0], values[1], settings, operands.messages));
  return operands.task(results, {"", "_rank"});
}

}  // namespace

Command eigh_command() {
  return operation_command({"eigh",
                            "Rising eigenvalues as NAME, and the vectors as NAME_vectors",
                            "h5crunch eigh csm.h5 --largest 2 -o modes.h5",
                            decomposition_options("Hermitian matrices, whose lower triangles are read"),
                            {}},
                           decomposition_node<ops::make_eigh>, {"", "_vectors"});
}

Command svd_command() {
  return operation_command({"svd",
                            "Falling singular values as NAME, with NAME_u and NAME_vh",
                            "h5crunch svd run.h5:/samples --values-only -o singular.h5",
                            decomposition_options("tall or wide matrices"),
                            {}},
                           decomposition_node<ops::make_svd>, {"", "_u", "_vh"});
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
