#include "crunch/scan/recursive_filter.hpp"

#include "crunch/scan/nan_spread.hpp"
#include "engine/ops/indexing/watched_kernel.hpp"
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
    // Within one segment nothing is forgotten.
    if (samples.axis == graph::untied) settings_.nan_reach = NanReach::memory;
    grid_.operands = {array_with(length(), x.type, samples)};
    if (settings.has_initial) grid_.operands.push_back(array_with(width, x.type));
    if (settings.searched) {
      const Shape lines = Items{shape_, {axis_}}.batch();
      grid_.operands.push_back(graph::along_first_axes(lines, lines.size(), dtype::int64));
    }
    grid_.results = {array_with(is_final_state ? width : outputs, x.type, {samples.axis})};
  }

  [[nodiscard]] const RecursiveSettings& given() const { return settings_; }

  [[nodiscard]] std::string settings() const override {
    const NanSearch search = settings_.searched.value_or(NanSearch{});
    return to_string({options().edge, static_cast<Index>(options().extension), options().is_backward,
                      options().starts_steady, settings_.cropped, is_final_state_,
                      static_cast<Index>(settings_.nan_reach), search.head, search.tail.start,
                      search.tail.count}) +
           text_of(options().filter);
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<Kernel>(*this);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    // A line in which the search has found something is spoilt by samples that the item doesn't hold.
    if (const std::optional<NanSearch>& search = settings_.searched) {
      const Index none = search->initial + search->head + search->tail.count;
      if (graph::integer_in(all_of(item.inputs.back())[0]) < none) return {};
    }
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
  class Kernel final : public graph::Kernel {
   public:
    explicit Kernel(const RecursiveNode& node) : node_(node), filter_(node.options(), node.plan_) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      const auto [lines, outputs] = node_.lines_and_outputs(largest);
      return filter_.bytes(lines, outputs);
    }

    void reserve(const Queue& queue, const Region& largest) override {
      const auto [lines, outputs] = node_.lines_and_outputs(largest);
      filter_.reserve(queue.space, lines, outputs);
      if (node_.watches()) watch_.reserve(queue.space);
    }

    void run(const Queue& queue, const graph::Slab& slab) const override {
      node_.launch(filter_, queue.space, slab, watch_.fault());
      if (node_.watches() && watch_.noted(queue.space)) throw unforeseen_nan(node_.settings_.line);
    }

    [[nodiscard]] std::string describe() const override { return filter_.describe(); }

   private:
    const RecursiveNode& node_;
    RecursiveFilter filter_;
    FaultWatch watch_;
  };

  [[nodiscard]] bool watches() const {
    return settings_.nan_reach != NanReach::memory &&
           !(settings_.searched && settings_.searched->head == length());
  }

  [[nodiscard]] std::array<Index, 2> lines_and_outputs(const Region& largest) const {
    const Shape part = grid_.results[0].largest(largest.count);
    return {part[axis_] == 0 ? 0 : element_count(part) / part[axis_], part[axis_]};
  }

  void launch(const RecursiveFilter& filter, const ExecutionSpace& space, const graph::Slab& slab,
              Fault* fault) const {
    const void* const initial = settings_.has_initial ? slab.operands[1].data : nullptr;
    const LineLayout lines = lines_of(slab);
    const Stretch x = input_of(slab);
    Stretch y = output_of(slab);
    if (is_final_state_) return filter.final_state(space, lines, x, initial, y.data);
    y.first += settings_.cropped;
    filter(space, lines, x, initial, y);
    if (settings_.nan_reach == NanReach::memory) return;
    FirstNotFinite found;
    if (const std::optional<NanSearch>& search = settings_.searched) {
      found = {static_cast<const Index*>(slab.operands.back().data), search->initial, search->head,
               search->tail.start, search->tail.count};
    }
    spread_nans(space, {options().type, lines, x, y, options().edge, plan_.segment,
                        settings_.nan_reach == NanReach::line, found, fault});
  }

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

const RecursiveSettings* recursive_settings_of(const graph::Node& node) {
  const auto* const filter = dynamic_cast<const RecursiveNode*>(&node);
  return filter != nullptr ? &filter->given() : nullptr;
}

}  // namespace crunch::ops
