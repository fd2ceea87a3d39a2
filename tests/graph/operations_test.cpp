#include <doctest/doctest.h>

#include "engine/ops/algebra/cholesky.hpp"
#include "engine/ops/algebra/gemv.hpp"
#include "engine/ops/algebra/gram.hpp"
#include "engine/ops/algebra/matmul.hpp"
#include "engine/ops/algebra/qr.hpp"
#include "engine/ops/algebra/solve.hpp"
#include "engine/ops/arrays/elementwise.hpp"
#include "engine/ops/arrays/reduction.hpp"
#include "engine/ops/signals/spectra.hpp"
#include "engine/ops/signals/transform.hpp"
#include "in_memory.hpp"

using namespace crunch;
using graph::Value;

namespace {

/// The graph whose outputs are the results of one node.
graph::Graph graph_calling(std::shared_ptr<const graph::Node> node, const std::string& name,
                           const std::vector<graph::Value>& inputs) {
  graph::Graph graph;
  for (const graph::Value& input : inputs) graph.add_input(input);
  for (const graph::ValueId result : graph.add_call(std::move(node), graph.inputs(), name))
    graph.add_output({result});
  return graph;
}

constexpr Type real32{};
constexpr Type real64{.is_double = true};
constexpr Type complex64{.is_complex = true};
constexpr Index plenty = 1 << 30;

/// Checks the first and the last item of each call with its node's own reference.
void check_calls(const graph::Graph& graph, const test::InMemory& run) {
  for (const graph::Call& call : graph.calls()) {
    const graph::Grid& grid = call.node->grid();
    for (const bool is_last : {false, true}) {
      Region item = grid.region();
      for (int axis = 0; axis < grid.summed_axis(); ++axis) {
        item.start[axis] = is_last ? item.count[axis] - 1 : 0;
        item.count[axis] = 1;
      }
      graph::Sample sample{{}, {}, item};
      for (std::size_t i = 0; i < call.operands.size(); ++i) {
        sample.inputs.push_back(run.arrays[call.operands[i]].item(grid.operands[i].part(item)));
      }
      for (std::size_t i = 0; i < call.results.size(); ++i) {
        sample.results.push_back(run.arrays[call.results[i]].item(grid.results[i].part(item)));
      }
      const graph::Deviation deviation = call.node->verify(sample);
      CHECK(deviation.values > 0);
      CHECK(deviation.error() <= deviation.tolerance);
    }
  }
}

/// The graph is right, and has the same bits when `little` memory cuts it into more slabs.
void check_graph(const graph::Graph& graph, Index little) {
  test::InMemory whole(graph);
  test::InMemory cut(graph);
  whole.run(plenty);
  cut.run(little);
  check_calls(graph, whole);
  CHECK(cut.slabs > whole.slabs);
  for (const graph::Output& output : graph.outputs()) {
    CHECK((cut.arrays[output.value].bytes() == whole.arrays[output.value].bytes()));
  }
}

void check_node(ops::NodePointer node, const std::vector<Value>& operands, Index little = 256 << 10) {
  check_graph(graph_calling(std::move(node), "node", operands), little);
}

}  // namespace

TEST_CASE("the transforms run on arrays in memory") {
  graph::Messages messages;
  for (const Transform transform : {Transform::fft, Transform::ifft, Transform::rfft, Transform::irfft}) {
    const Value x{"x", {300, 12, 30}, transform == Transform::rfft ? real32 : complex64};
    check_node(ops::make_transform(x, {{transform}, {1, 2}, ops::Window("hann")}, messages), {x});
  }
}

TEST_CASE("the spectra run on arrays in memory") {
  graph::Messages messages;
  const Value x{"x", {4, 3, 20000}, real32};
  for (const auto make : {ops::make_psd, ops::make_spectrogram, ops::make_csd}) {
    check_node(make(x, {.segment = 32}, messages), {x}, 600 << 10);
  }
}

TEST_CASE("the products run on arrays in memory, and widen their operands") {
  graph::Messages messages;
  const Value a{"a", {2000, 9, 5}, real32};
  const Value x{"x", {5}, complex64};
  const Value y{"y", {2000, 9}, real64};
  const Value b{"b", {1, 5, 4}, real64};
  const Value tall{"tall", {100'000, 3}, real32};
  check_node(ops::make_gemv({a, x, y}, {.coefficients = {{2, 0}, {1, 0}}}, messages), {a, x, y});
  check_node(ops::make_matmul(a, b, {}, messages), {a, b});
  check_node(ops::make_gram({tall}, {}, messages), {tall});
}

TEST_CASE("elementwise functions broadcast, and widen their operands") {
  const Value a{"a", {300, 1, 7}, real32};
  const Value b{"b", {50, 1}, complex64};
  const Value c{"c", {300, 50, 7}, real64};
  check_node(ops::make_elementwise(Function::divide, {a, b}, complex64), {a, b});
  check_node(ops::make_elementwise(Function::less, {c128{0.1, 0}, c}, real64), {c});
  check_node(ops::make_elementwise(Function::where, {a, c, c128{-2, 0}}, real64), {a, c});
  for (const Type type : all_types) check_node(ops::make_convert(c, type), {c});
}

TEST_CASE("reductions stream along any axis") {
  using enum ops::Reduction;
  const auto check = [](ops::Reduction reduction, const Value& x, int axis) {
    check_node(ops::make_reduction(reduction, x, axis), {x});
  };
  for (const ops::Reduction reduction : {sum, min, max, argmin, argmax}) {
    check(reduction, {"long", {150'001}, real32}, 0);
    check(reduction, {"tall", {40'000, 3}, real64}, 0);
    check(reduction, {"wide", {130, 1500}, real32}, 0);
    check(reduction, {"short", {40'000, 3}, real32}, -1);
  }
  check(sum, {"coils", {5, 16, 30, 31}, complex64}, 1);
}

TEST_CASE("nodes on elements take arrays of no axes, and a sum of nothing is zero") {
  graph::Graph graph;
  const auto none = graph.add_input({"none", {0}, real32});
  const auto sum =
      graph.add_call(ops::make_reduction(ops::Reduction::sum, graph.value(none), 0), {none}, "sum");
  const auto cos =
      graph.add_call(ops::make_elementwise(Function::cos, {graph.value(sum[0])}, real32), sum, "cos");
  graph.add_output({cos[0]});
  test::InMemory run(graph);
  run.run(plenty);
  CHECK(run.arrays[cos[0]].item({}).values({}).at(0).re == 1);
  CHECK_THROWS_AS((void)ops::make_reduction(ops::Reduction::max, graph.value(none), 0), InputError);
}

TEST_CASE("the check of a function or a reduction notices a wrong value") {
  const Value x{"x", {3}, real32};
  const auto passes = [](const ops::NodePointer& node, const graph::Values& in, double out) {
    const graph::Deviation deviation =
        node->verify({{graph::array_of({std::ssize(in)}, in)}, {graph::array_of({1}, {{out, 0}})}});
    return deviation.error() <= deviation.tolerance;
  };
  const auto check = [&](const ops::NodePointer& node, const graph::Values& in, double right, double wrong) {
    CHECK(passes(node, in, right));
    CHECK_FALSE(passes(node, in, wrong));
    CHECK_FALSE(passes(node, in, std::nan("")));
  };
  check(ops::make_elementwise(Function::sqrt, {x}, real32), {{4, 0}}, 2, 2.0001);
  check(ops::make_elementwise(Function::isnan, {x}, real32), {{4, 0}}, 0, 1);
  check(ops::make_convert(x, real64), {{4, 0}}, 4, 4.000000001);
  check(ops::make_reduction(ops::Reduction::sum, x, 0), {{1, 0}, {5, 0}, {5, 0}}, 11, 11.001);
  check(ops::make_reduction(ops::Reduction::argmax, x, 0), {{1, 0}, {5, 0}, {5, 0}}, 1, 2);
}

TEST_CASE("ragged items run in memory") {
  graph::Messages messages;
  Shape offsets{0};
  for (Index i = 1; i <= 400; ++i) offsets.push_back(offsets.back() + 1 + i * 37 % 900);
  const Value rows{"rows", {offsets.back(), 4}, real64, std::make_shared<const Shape>(offsets)};
  check_node(ops::make_gram({rows}, {}, messages), {rows}, 4 << 20);
}

TEST_CASE("the factorisations run on arrays in memory") {
  graph::Messages messages;
  const Value a{"a", {3000, 4, 4}, real64};
  const Value b{"b", {4}, real64};
  check_node(ops::make_solve(a, b, {}, messages), {a, b});
  check_node(ops::make_qr(a, {}, messages), {a});
}

TEST_CASE("one node feeds another within a pass") {
  graph::Messages messages;
  graph::Graph graph;
  const auto a = graph.add_input({"a", {700, 12, 4}, real64});
  const auto gram = graph.add_call(ops::make_gram({graph.value(a)}, {}, messages), {a}, "gram");
  graph.add_output(
      {graph.add_call(ops::make_cholesky(graph.value(gram[0]), {}, messages), gram, "cholesky")[0]});
  CHECK(graph::cut_into_passes(graph, {plenty}).size() == 1);
  test::InMemory joined(graph);
  joined.run(256 << 10);

  test::InMemory squares(graph_calling(graph.calls()[0].node, "gram", {graph.value(a)}));
  squares.run(plenty);
  test::InMemory factors(graph_calling(graph.calls()[1].node, "cholesky", {graph.value(gram[0])}));
  factors.arrays[0] = squares.arrays[1];
  factors.run(plenty);
  check_calls(factors.graph(), factors);
  CHECK((joined.arrays.back().bytes() == factors.arrays.back().bytes()));
}

TEST_CASE("a failed item reaches the sink with its place") {
  graph::Messages messages;
  const Value a{"a", {5, 7, 3, 2}, real32};
  const graph::Graph graph = graph_calling(ops::make_qr(a, {}, messages), "qr", {a});
  test::InMemory run(graph);
  run.arrays[0].set((3 * 7 + 2) * 6, {std::nan(""), 0});
  run.run(plenty);
  CHECK((run.failed == std::vector<Shape>{{3, 2}}));
}

TEST_CASE("a node's message spells options as its front end does") {
  graph::Messages messages;
  CHECK_THROWS_WITH_AS(
      (void)ops::make_psd({"x", {1000, 8}, real32}, {}, messages),
      "x has the shape (1000, 8), so axis 1 is shorter than a segment of 256; choose a shorter "
      "segment, or axis=0",
      InputError);
}
