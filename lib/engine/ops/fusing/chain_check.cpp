#include "engine/ops/fusing/chain_check.hpp"

#include "crunch/team/buffer.hpp"
#include "engine/ops/fusing/chain_node.hpp"

namespace crunch::ops {
namespace {

using graph::Values;

/// Whether `a` is nearer to failing than `b`.
bool is_worse(const graph::Deviation& a, const graph::Deviation& b) {
  const auto share_of_tolerance = [](const graph::Deviation& own) {
    return own.error() == 0 ? 0 : own.error() / own.tolerance;
  };
  return share_of_tolerance(a) > share_of_tolerance(b);
}

/// Runs the parts of a chain one by one, for some terms of one item. An elementwise chain has one term.
class Replay {
 public:
  Replay(const graph::Grid& grid, const graph::FusedCalls& calls, const graph::Sample& item)
      : grid_(grid), calls_(calls), item_(item) {}

  /// Checks all parts but the last at one term, and returns the values that the last takes there.
  [[nodiscard]] Values check_inner_parts(Index term, graph::Deviation& worst) const {
    const std::vector<Line> lines = run({term, 1});
    Values elements;
    for (const Line& line : lines) elements.push_back(line.values()[0]);
    for (std::size_t i = 0; i + 1 < calls_.parts.size(); ++i) {
      const graph::Deviation own =
          check_part(calls_.parts[i], elements, graph::array_of({1}, {elements[calls_.elements.size() + i]}));
      if (is_worse(own, worst)) worst = own;
    }
    return elements;
  }

  /// What the last part takes, if that is a reduction.
  [[nodiscard]] Values terms(graph::Range range) const {
    return run(range)[calls_.parts.back().arguments[0]].values();
  }

  static graph::Deviation check_part(const graph::Part& part, const Values& elements,
                                     const graph::ItemArray& result) {
    graph::Sample sample{{}, {result}};
    for (const int argument : part.arguments)
      sample.inputs.push_back(graph::array_of({1}, {elements[argument]}));
    return part.node->verify(sample);
  }

 private:
  /// The terms of one value, on the device.
  struct Line {
    Type type;
    Buffer<std::byte> bytes;

    [[nodiscard]] AnyArray array() const {
      return {bytes.data(), type, {static_cast<Index>(bytes.size()) / type.bytes()}, {1}};
    }

    [[nodiscard]] Values values() const {
      return graph::load_values(download(ExecutionSpace(), bytes.data(), static_cast<Index>(bytes.size())),
                                element_of(type));
    }
  };

  [[nodiscard]] Values operand_terms(std::size_t operand, graph::Range range) const {
    const graph::Binding& element = calls_.elements[operand];
    const auto part_for = [&](Index first, Index count) {
      Region terms = item_.item;
      terms.start.back() = first;
      terms.count.back() = count;
      return element.part(terms);
    };
    // At most one axis of the operand runs along the terms, forwards or backwards and perhaps at a stride.
    const Region box = part_for(range.start, range.count);
    const Values held = item_.inputs[operand].values(box.within(grid_.operands[operand].part(item_.item)));
    const bool is_reversed = part_for(range.start, 1).start != box.start;
    const Index step = (box.size() - 1) / std::max<Index>(range.count - 1, 1);
    Values terms(range.count);
    for (Index i = 0; i < range.count; ++i) terms[i] = held[(is_reversed ? range.count - 1 - i : i) * step];
    return terms;
  }

  /// The operands, and the results of all parts but the last.
  [[nodiscard]] std::vector<Line> run(graph::Range range) const {
    const ExecutionSpace space;
    std::vector<Line> lines;
    for (std::size_t i = 0; i < calls_.elements.size(); ++i) {
      const Type type = calls_.elements[i].type;
      std::vector<std::byte> bytes(range.count * type.bytes());
      graph::store_values(operand_terms(i, range), element_of(type), bytes.data());
      lines.push_back({type, upload(space, "crunch::verify", bytes)});
    }
    for (const graph::Part& part : std::span(calls_.parts).first(calls_.parts.size() - 1)) {
      const Chain& step = *chain_of(*part.node);
      std::vector<AnyArray> operands;
      for (const int argument : part.arguments) operands.push_back(lines[argument].array());
      const Type type = step.result_type();
      lines.push_back({type, allocate<std::byte>(space, "crunch::verify", range.count * type.bytes())});
      apply_chain(space, step, operands, lines.back().array());
    }
    return lines;
  }

  const graph::Grid& grid_;
  const graph::FusedCalls& calls_;
  const graph::Sample& item_;
};

}  // namespace

graph::Deviation check_chain(const graph::Grid& grid, const graph::FusedCalls& calls,
                             const graph::Sample& item) {
  const Replay replay(grid, calls, item);
  const graph::Part& last = calls.parts.back();
  graph::Deviation inner;
  graph::Deviation own;
  if (last.evaluate) {
    own = Replay::check_part(last, replay.check_inner_parts(0, inner), item.results[0]);
  } else {
    const Index terms = grid.sum.extent;
    for (const Index term : {Index{0}, terms / 3, terms / 2, terms - 1})
      static_cast<void>(replay.check_inner_parts(term, inner));
    const graph::Binding& summed = last.node->grid().operands[0];
    const auto axis =
        std::ranges::find(summed.ties, grid.summed_axis(), &graph::Tie::axis) - summed.ties.begin();
    const auto values = [&](const Region& region) {
      return replay.terms({region.start[axis], region.count[axis]});
    };
    own = last.node->verify({{{summed.part(item.item).count, values}}, item.results, item.item});
  }
  return is_worse(inner, own) ? inner : own;
}

}  // namespace crunch::ops
