// One sweep from the results backwards finds the chains. When it comes to a call it has seen all users of
// that call, so it knows which chains have its result as an operand. The call either joins them, and its own
// operands become theirs, or it is computed by itself and so becomes the root of a new chain.
//
// Each operand of a chain has a Binding in the grid of its root. A view only changes that binding, as it
// would in the trace of a pass. So `(a + b)[::2] * c` takes every other element of a and of b, and adds only
// those.

#include <algorithm>
#include <ranges>

#include "engine/ops/arrays/moving_node.hpp"
#include "engine/ops/arrays/reduction.hpp"
#include "engine/ops/fusing/chain_node.hpp"
#include "engine/ops/fusing/fusing.hpp"
#include "engine/references/elementwise.hpp"

namespace crunch::ops {
namespace {

using graph::Binding;

/// Whether each element of the node's result is one of its operand, at a place that the ties alone give. A
/// diagonal doesn't count, since it uses next to nothing of the box that it lies in.
bool is_plain_view(const graph::Node& node) {
  const graph::Grid& grid = node.grid();
  if (dynamic_cast<const MovingNode*>(&node) == nullptr || grid.operands.size() != 1) return false;
  const std::vector<graph::Tie>& ties = grid.operands[0].ties;
  const auto takes_one = [&](const graph::Tie& tie) {
    const auto is_plain = [](const graph::Link& link) {
      return link.first == link.last && link.divisor == 1;
    };
    return std::ranges::all_of(tie.links, is_plain) &&
           (tie.axis == graph::untied || std::ranges::count(ties, tie.axis, &graph::Tie::axis) == 1);
  };
  const Region item = whole(grid.smallest_tile());
  return std::ranges::all_of(ties, takes_one) && grid.operands[0].part(item).size() == 1 &&
         grid.results[0].part(item).size() == 1;
}

/// Whether a step costs less than reading its result would. Each chain that needs it then has a copy, also
/// for an operand that is broadcast.
bool is_free(const Chain& step) {
  const Chain::Step& last = step.steps().back();
  if (last.kind == Chain::Kind::function) return last.function == Function::conj;
  return last.type.bytes() > step.type_of(0).bytes();
}

/// For `Part::evaluate`.
c128 reference_value(const Chain& chain, const graph::Values& operands) {
  graph::Values values;
  auto operand = operands.begin();
  for (const Chain::Step& step : chain.steps()) {
    if (step.kind == Chain::Kind::operand) {
      values.push_back(*operand++);
      continue;
    }
    graph::Values arguments;
    for (const int argument : step.arguments) arguments.push_back(values[argument]);
    values.push_back(reference::value_of_step(chain, step, arguments));
  }
  return values.back();
}

/// A chain while it grows backwards.
class GrowingChain {
 public:
  /// An array that the chain reads or computes.
  struct Member {
    graph::ValueId value;
    Binding binding;
    /// Null while it is an operand.
    const graph::Call* call = nullptr;
    std::vector<int> arguments{};
  };

  explicit GrowingChain(const graph::Call& root) : root_(*root.node), axes_(chain_axes(root_)) {
    members_.push_back({root.results[0], root_.grid().results[0]});
    add_operands(0, root, root_.grid().operands);
  }

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }

  /// Whether each place of the grid takes another element of the member.
  [[nodiscard]] bool is_never_repeated(int member) const {
    return std::ranges::all_of(
        axes_, [&](int axis) { return extent(axis) == 1 || members_[member].binding.runs_along(axis); });
  }

  /// Whether neighbouring lanes would read neighbouring elements. A transpose that moves the innermost axis,
  /// or leaves short runs, is faster through the tiles of its own kernel.
  [[nodiscard]] bool reads_in_order(const Binding& array) const {
    constexpr Index long_run = 32;
    std::vector<int> stored;
    for (const graph::Tie& tie : array.ties) {
      if (tie.axis != graph::untied && extent(tie.axis) > 1) stored.push_back(tie.axis);
    }
    Index run = 1;
    for (auto axis = axes_.rbegin(); axis != axes_.rend() && run < long_run; ++axis) {
      if (std::ranges::count(stored, *axis) == 0) continue;
      if (stored.back() != *axis) return false;
      stored.pop_back();
      run *= extent(*axis);
    }
    return true;
  }

  /// Lets the chain compute an operand by `call`. Returns false, and changes nothing, if that makes it too
  /// large or slow.
  bool take_in(int member, const graph::Call& call) {
    const graph::Grid& grid = call.node->grid();
    Binding place = graph::along_first_axes(grid.region().count, 0);
    for (std::size_t axis = 0; axis < grid.results[0].ties.size(); ++axis) {
      const int along = grid.results[0].ties[axis].axis;
      if (along != graph::untied) place.ties[along] = members_[member].binding.ties[axis];
    }
    std::vector<Binding> operands;
    for (const Binding& operand : grid.operands) operands.push_back(graph::composed(place, operand));
    if (is_view(call) && !reads_in_order(operands[0])) return false;

    const std::size_t before = members_.size();
    add_operands(member, call, std::move(operands));
    if (members_.size() <= graph::FusedCalls::most_parts && compiled().chain.fits()) return true;
    members_.resize(before);
    members_[member].call = nullptr;
    members_[member].arguments.clear();
    return false;
  }

  /// The call that does the work of all its own. Nothing if the root is alone, or only views were joined.
  [[nodiscard]] std::optional<graph::Call> fused_call() const {
    const graph::Call& root = *members_[0].call;
    Compiled all = compiled();
    graph::FusedCalls calls;
    std::vector<graph::ValueId> operands;
    std::vector<int> numbers(members_.size());
    for (const int member : all.operands) {
      numbers[member] = static_cast<int>(operands.size());
      operands.push_back(members_[member].value);
      calls.elements.push_back(members_[member].binding);
    }
    for (const int member : all.steps) {
      const graph::Call& call = *members_[member].call;
      const Chain* const step = chain_of(*call.node);
      std::vector<int> arguments;
      for (const int argument : members_[member].arguments) arguments.push_back(numbers[argument]);
      calls.description += (calls.description.empty() ? "" : ", ") + (step != nullptr ? step->describe()
                                                                      : is_view(call) ? "view"
                                                                                      : "reduce");
      numbers[member] = is_view(call) ? arguments[0] : static_cast<int>(operands.size() + calls.parts.size());
      if (is_view(call)) continue;
      graph::Part& part = calls.parts.emplace_back(graph::Part{call.node, call.name, std::move(arguments)});
      if (step != nullptr)
        part.evaluate = [step](const graph::Values& values) { return reference_value(*step, values); };
    }
    if (all.steps.size() == 1 || calls.parts.empty()) return std::nullopt;
    return graph::Call{make_chain(root_, std::move(all.chain), std::move(calls), operands), root.name,
                       operands, root.results};
  }

 private:
  struct Compiled {
    Chain chain;
    /// The members that are operands, and those that are computed, in the order in which they run.
    std::vector<int> operands;
    std::vector<int> steps;
  };

  static bool is_view(const graph::Call& call) {
    return dynamic_cast<const MovingNode*>(call.node.get()) != nullptr;
  }

  [[nodiscard]] Index extent(int axis) const {
    const graph::Grid& grid = root_.grid();
    return axis == grid.summed_axis() ? grid.sum.extent : grid.batch[axis];
  }

  /// Equal operands are one member, so what several steps share is read or computed once.
  void add_operands(int member, const graph::Call& call, std::vector<Binding> operands) {
    members_[member].call = &call;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto found = std::ranges::find_if(members_, [&](const Member& other) {
        return other.value == call.operands[i] && other.binding.type == operands[i].type &&
               other.binding.ties == operands[i].ties;
      });
      const auto number = static_cast<int>(found - members_.begin());
      if (found == members_.end()) members_.push_back({call.operands[i], std::move(operands[i])});
      members_[member].arguments.push_back(number);
    }
  }

  [[nodiscard]] Compiled compiled() const {
    Compiled result;
    for (int member = 0; member < std::ssize(members_); ++member)
      (members_[member].call == nullptr ? result.operands : result.steps).push_back(member);
    std::ranges::stable_sort(result.steps, {}, [&](int member) { return members_[member].value; });
    std::vector<int> values(members_.size());
    for (const int member : result.operands)
      values[member] = result.chain.operand(members_[member].binding.type);
    for (const int member : result.steps) {
      std::vector<int> arguments;
      for (const int argument : members_[member].arguments) arguments.push_back(values[argument]);
      const Chain* const step = chain_of(*members_[member].call->node);
      values[member] = step != nullptr ? result.chain.append(*step, arguments) : arguments[0];
    }
    return result;
  }

  const graph::Node& root_;
  std::vector<int> axes_;
  std::vector<Member> members_;
};

class ChainFinder {
 public:
  explicit ChainFinder(const graph::Graph& graph)
      : graph_(graph), takers_(graph.value_count()), is_stored_(graph.value_count()) {
    for (const graph::Output& output : graph.outputs()) is_stored_[output.value] = true;
  }

  /// The calls that stand for whole chains.
  std::vector<graph::Call> run() {
    for (const graph::Call& call : std::views::reverse(graph_.calls())) {
      if (!joins_its_takers(call)) compute_by_itself(call);
    }
    std::vector<graph::Call> calls;
    for (const GrowingChain& chain : chains_) {
      if (auto call = chain.fused_call()) calls.push_back(std::move(*call));
    }
    return calls;
  }

 private:
  /// A chain that has a value as an operand.
  struct Taker {
    std::size_t chain;
    int member;
  };

  static bool is_empty(const graph::Call& call) {
    const graph::Grid& grid = call.node->grid();
    return element_count(grid.batch) == 0 || grid.sum.extent == 0;
  }

  /// Whether the chains that need the call's result all compute it themselves, and nothing else needs it.
  bool joins_its_takers(const graph::Call& call) {
    const graph::ValueId result = call.results[0];
    const Chain* const step = chain_of(*call.node);
    if ((step == nullptr && !is_plain_view(*call.node)) || graph_.is_output(result)) return false;
    const std::vector<Taker> takers = std::move(takers_[result]);
    const bool may_be_repeated = step == nullptr || is_free(*step);
    if (!may_be_repeated && (is_stored_[result] || takers.size() != 1 ||
                             !chains_[takers[0].chain].is_never_repeated(takers[0].member)))
      return false;
    bool has_joined_all = !is_stored_[result];
    for (const auto [chain, member] : takers) {
      const std::size_t before = chains_[chain].members().size();
      has_joined_all = chains_[chain].take_in(member, call) && has_joined_all;
      note_operands(chain, before);
    }
    return has_joined_all;
  }

  void compute_by_itself(const graph::Call& call) {
    const bool is_view = is_plain_view(*call.node);
    if (!is_empty(call) &&
        (is_view || chain_of(*call.node) != nullptr || reduce_options_of(*call.node) != nullptr)) {
      GrowingChain chain(call);
      if (!is_view || chain.reads_in_order(chain.members()[1].binding)) {
        chains_.push_back(std::move(chain));
        return note_operands(chains_.size() - 1, 1);
      }
    }
    for (const graph::ValueId operand : call.operands) is_stored_[operand] = true;
  }

  /// Notes the members of a chain from the `first` on.
  void note_operands(std::size_t chain, std::size_t first) {
    const std::vector<GrowingChain::Member>& members = chains_[chain].members();
    for (std::size_t member = first; member < members.size(); ++member)
      takers_[members[member].value].push_back({chain, static_cast<int>(member)});
  }

  const graph::Graph& graph_;
  std::vector<GrowingChain> chains_;
  std::vector<std::vector<Taker>> takers_;
  /// For each value: whether something other than a chain needs it.
  std::vector<bool> is_stored_;
};

}  // namespace

graph::Graph with_chains(graph::Graph graph) {
  std::vector<graph::Call> calls = ChainFinder(graph).run();
  if (calls.empty()) return graph;
  for (graph::Call& call : calls)
    graph.replace_call(call.results[0], std::move(call.node), std::move(call.operands), call.name);
  return graph.pruned();
}

}  // namespace crunch::ops
