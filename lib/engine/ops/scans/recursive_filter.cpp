#include "crunch/scan/recursive_filter.hpp"

#include "engine/ops/launcher_kernel.hpp"
#include "engine/ops/scans/along_lines.hpp"
#include "engine/ops/scans/scans.hpp"
#include "engine/references/signals/recursive_filter.hpp"

namespace crunch::ops {
namespace {

/// An output needs the samples of its segment and of the memory before that, so a slab may begin and end
/// anywhere. The final state needs what the last output does.
class RecursiveNode final : public AlongLines {
 public:
  RecursiveNode(const Value& x, const RecursiveSettings& settings, RecursivePlan plan, bool is_final_state)
      : AlongLines(x, settings.axis),
        settings_(settings),
        plan_(std::move(plan)),
        is_final_state_(is_final_state) {
    const Index width = options().filter.width();
    const Index outputs = options().times() - 2 * settings.cropped;
    graph::Tie samples;
    if (is_final_state) {
      samples.links = links({.step = 0, .first = outputs - 1, .last = outputs - 1});
    } else if (options().times() > plan_.segment) {
      samples = {add_time_axis(outputs), links({})};
    }
    grid_.operands = {array_with(length(), x.type, samples)};
    if (settings.has_initial) grid_.operands.push_back(array_with(width, x.type));
    grid_.results = {array_with(is_final_state ? width : outputs, x.type, {samples.axis})};
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({options().edge, static_cast<Index>(options().extension), options().is_backward,
                      options().starts_steady, settings_.cropped, is_final_state_}) +
           text_of(options().filter);
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<RecursiveFilter, RecursiveNode, Extents>>(*this, Extents{this},
                                                                                     options(), plan_);
  }

  void launch(const RecursiveFilter& filter, const ExecutionSpace& space, const graph::Slab& slab) const {
    Stretch y = output_of(slab);
    if (is_final_state_)
      return filter.final_state(space, lines_of(slab), input_of(slab), second_operand(slab), y.data);
    y.first += settings_.cropped;
    filter(space, lines_of(slab), input_of(slab), second_operand(slab), y);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    const Index first =
        is_final_state_ ? options().times() - 1 : first_time(grid_.results[0], item.item) + settings_.cropped;
    return reference::check_recursive_filter(
        {.options = options(),
         .samples = all_of(item.inputs[0]),
         .first_sample = first_time(grid_.operands[0], item.item),
         .initial = settings_.has_initial ? all_of(item.inputs[1]) : graph::Values{},
         .first_output = first,
         .memory = plan_.memory,
         .is_final_state = is_final_state_},
        all_of(item.results[0]));
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    if (!is_final_state_) AlongLines::name_axes(operands, results);
  }

 private:
  /// The lines of a slab, and the outputs of each.
  struct Extents {
    const RecursiveNode* node;

    std::array<Index, 2> operator()(const Region& slab) const {
      const Shape part = node->grid_.results[0].largest(slab.count);
      const Index times = part[node->axis_];
      return {times == 0 ? 0 : element_count(part) / times, times};
    }
  };

  [[nodiscard]] const RecursiveOptions& options() const { return settings_.options; }

  /// From an `output` to its segment, and from there to the samples.
  [[nodiscard]] std::vector<graph::Link> links(graph::Link output) const {
    const Index edge = options().edge;
    // Backwards, the segments begin at the last time, and the one at time 0 lacks so many.
    const Index lacking =
        options().is_backward ? round_up(options().times(), plan_.segment) - options().times() : 0;
    output.first += settings_.cropped + lacking;
    output.last += settings_.cropped + lacking;
    output.divisor = plan_.segment;
    output.extent = ceil_div(options().times(), plan_.segment);
    // A time in the edge is made from samples that lie up to two edges away.
    const Index before = std::max(options().is_backward ? 0 : plan_.memory, 2 * edge);
    const Index after = std::max(plan_.segment - 1 + (options().is_backward ? plan_.memory : 0), 2 * edge);
    return {output,
            {.step = plan_.segment,
             .first = -lacking - edge - before,
             .last = -lacking - edge + after,
             .extent = length()}};
  }

  RecursiveSettings settings_;
  RecursivePlan plan_;
  bool is_final_state_;
};

NodePointer recursive_node(const Value& x, const RecursiveSettings& settings, bool is_final_state) {
  std::optional<RecursivePlan> plan = plan_recursive_filter(settings.options, !on_gpu);
  return plan ? std::make_unique<RecursiveNode>(x, settings, std::move(*plan), is_final_state) : nullptr;
}

}  // namespace

NodePointer make_recursive_filter(const Value& x, const RecursiveSettings& settings) {
  return recursive_node(x, settings, false);
}

NodePointer make_final_state(const Value& x, const RecursiveSettings& settings) {
  return recursive_node(x, settings, true);
}

}  // namespace crunch::ops
