#include "engine/ops/indexing/gather.hpp"

#include <fmt/core.h>

#include "crunch/indexing/gather.hpp"
#include "engine/ops/indexing/watched_kernel.hpp"
#include "engine/references/indexing.hpp"

namespace crunch::ops {
namespace {

class GatherNode final : public graph::Node {
 public:
  GatherNode(const Value& source, const Value& indices, GatherSettings settings)
      : settings_(std::move(settings)) {
    grid_.operands = {graph::along_first_axes(source.shape, 0, source.type),
                      graph::along_first_axes(indices.shape, 0, dtype::int64)};
    grid_.results = {{.shape = {}, .ties = {}, .type = source.type}};
    const int axis = settings_.axis;
    for (int outer = 0; outer < axis; ++outer) add_source_axis(outer);
    if (settings_.is_along_axis) {
      grid_.operands[1].ties[axis] = add_result_axis(indices.shape[axis]);
    } else {
      add_index_axes();
    }
    if (settings_.window) add_whole_axis(*settings_.window);
    for (int inner = axis + settings_.axes; inner < std::ssize(source.shape); ++inner)
      settings_.cuts_rows ? add_source_axis(inner) : add_whole_axis(source.shape[inner]);
  }

  [[nodiscard]] std::string settings() const override {
    return fmt::format(
        "{} {} {} {} {} {} {}", settings_.axis, settings_.axes, settings_.window.value_or(0),
        settings_.is_along_axis, settings_.cuts_rows, settings_.line,
        settings_.source_runs ? settings_.source_runs->digest() + settings_.index_runs->digest() : "");
  }
  [[nodiscard]] bool is_light() const override { return true; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<WatchedKernel<GatherNode>>(*this,
                                                       settings_.source_runs ? "gather in runs" : "gather");
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab, Fault* fault) const {
    const Shape& held = slab.operands[0].shape;
    const Shape& indices = slab.operands[1].shape;
    gather(space,
           {.element_bytes = grid_.results[0].type.bytes(),
            .outer = element_count({held.begin(), held.begin() + settings_.axis}),
            .places = settings_.is_along_axis ? indices[settings_.axis] : element_count(indices),
            .window = settings_.window.value_or(1),
            .inner = inner_among(held),
            .length = length(),
            .first = first_held(slab.region),
            .held = indexed_among(held),
            .is_along_axis = settings_.is_along_axis},
           slab.operands[0].data, static_cast<const Index*>(slab.operands[1].data), slab.results[0].data,
           fault);
  }

  [[noreturn]] void refuse(Index index) const {
    if (index < -length() || index >= length()) throw BadIndex(index, length(), settings_.line);
    throw SystemError(fmt::format("line {}: the indices changed between two passes", settings_.line));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const Shape& held = item.inputs[0].shape;
    return reference::check_gather(
        item.inputs[0], item.inputs[1],
        {first_held(item.item), length(), settings_.window.value_or(1), inner_among(held)}, item.results[0]);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    const int axis = settings_.axis;
    if (!settings_.is_along_axis) std::ranges::copy(operands[1], results[0].begin() + axis);
    std::copy_backward(operands[0].begin() + axis + settings_.axes, operands[0].end(), results[0].end());
    if (settings_.axes > 1 || (operands[1].size() != 1 && !settings_.is_along_axis)) return;
    Axis& own = results[0][axis];
    if (!own.is_named()) own = operands[0][axis].resized(own.length);
    own.is_rearranged = true;
  }

 private:
  void add_whole_axis(Index extent) {
    grid_.results[0].shape.push_back(extent);
    grid_.results[0].ties.emplace_back();
  }

  graph::Tie add_result_axis(Index extent) {
    add_whole_axis(extent);
    grid_.batch.push_back(extent);
    return grid_.results[0].ties.back() = {grid_.summed_axis() - 1};
  }

  void add_source_axis(int axis) {
    grid_.operands[0].ties[axis] = add_result_axis(grid_.operands[0].shape[axis]);
    if (settings_.is_along_axis) grid_.operands[1].ties[axis] = grid_.operands[0].ties[axis];
  }

  void add_index_axes() {
    graph::Binding& indices = grid_.operands[1];
    if (!settings_.source_runs) {
      for (std::size_t axis = 0; axis < indices.shape.size(); ++axis)
        indices.ties[axis] = add_result_axis(indices.shape[axis]);
      return;
    }
    const int along = grid_.summed_axis();
    grid_.batch.push_back(settings_.source_runs->size());
    for (const Index extent : indices.shape) add_whole_axis(extent);
    tie_by_runs(grid_.operands[0], settings_.axis, along, settings_.source_runs);
    tie_by_runs(indices, 0, along, settings_.index_runs);
    tie_by_runs(grid_.results[0], settings_.axis, along, settings_.index_runs);
  }

  [[nodiscard]] Index indexed_among(const Shape& shape) const {
    return element_count({shape.begin() + settings_.axis, shape.begin() + settings_.axis + settings_.axes});
  }

  [[nodiscard]] Index inner_among(const Shape& shape) const {
    return element_count({shape.begin() + settings_.axis + settings_.axes, shape.end()});
  }

  /// The number of places that an index may name.
  [[nodiscard]] Index length() const {
    return indexed_among(grid_.operands[0].shape) - settings_.window.value_or(1) + 1;
  }

  [[nodiscard]] Index first_held(const Region& slab) const {
    return flat_start(grid_.operands[0], slab, settings_.axis, settings_.axes);
  }

  GatherSettings settings_;
};

}  // namespace

NodePointer make_gather(const Value& source, const Value& indices, const GatherSettings& settings) {
  return std::make_unique<GatherNode>(source, indices, settings);
}

}  // namespace crunch::ops
