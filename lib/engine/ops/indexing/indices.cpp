#include "engine/ops/indexing/indices.hpp"

#include <fmt/core.h>

#include "crunch/indexing/indices.hpp"
#include "crunch/indexing/search.hpp"
#include "engine/ops/arrays/moving_node.hpp"
#include "engine/ops/indexing/watched_kernel.hpp"
#include "engine/ops/unplanned_kernel.hpp"
#include "engine/references/indexing.hpp"

namespace crunch::ops {
namespace {

class IndexCheckNode final : public graph::Node {
 public:
  IndexCheckNode(const Value& indices, const IndexCheck& check) : check_(check) {
    const graph::Binding each = graph::along_first_axes(indices.shape, indices.shape.size(), dtype::int64);
    grid_ = {.batch = indices.shape, .operands = {each}, .results = {each}};
  }

  [[nodiscard]] std::string settings() const override {
    return fmt::format("{} {} {}", check_.length, check_.takes_negative, check_.line);
  }
  [[nodiscard]] bool is_light() const override { return true; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<WatchedKernel<IndexCheckNode>>(*this, "check of indices");
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab, Fault* fault) const {
    check_indices(space, {check_.takes_negative ? -check_.length : 0, check_.length},
                  static_cast<const Index*>(slab.operands[0].data), static_cast<Index*>(slab.results[0].data),
                  slab.region.size(), fault);
  }

  [[noreturn]] void refuse(Index index) const { check_.refuse(index); }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_place(item.inputs[0], check_.length, item.results[0]);
  }

 private:
  IndexCheck check_;
};

class LastWritersNode final : public graph::Node {
 public:
  LastWritersNode(const Value& places, Index length) {
    if (element_count(places.shape) > max_writers)
      throw InputError("an assignment takes fewer than 2^32 indices");
    grid_ = {.batch = {length},
             .operands = {graph::along_first_axes(places.shape, 0, dtype::int64)},
             .results = {graph::along_first_axes({length}, 1, dtype::uint32)}};
  }

  [[nodiscard]] std::string settings() const override { return ""; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<UnplannedKernel<LastWritersNode>>(*this, "last writers");
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    find_last_writers(space, static_cast<const Index*>(slab.operands[0].data),
                      element_count(slab.operands[0].shape), slab.region.start[0], slab.region.count[0],
                      static_cast<std::uint32_t*>(slab.results[0].data));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_last_writer(item.inputs[0], item.item.start[0], item.results[0]);
  }
};

class SearchNode final : public graph::Node {
 public:
  SearchNode(const Value& sorted, const Value& keys, bool is_right) : is_right_(is_right) {
    const std::size_t rank = keys.shape.size();
    grid_ = {.batch = keys.shape,
             .operands = {graph::along_first_axes(sorted.shape, sorted.shape.size() - 1, sorted.type),
                          graph::along_first_axes(keys.shape, rank, keys.type)},
             .results = {graph::along_first_axes(keys.shape, rank, dtype::int64)}};
  }

  [[nodiscard]] std::string settings() const override { return is_right_ ? "right" : "left"; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<UnplannedKernel<SearchNode>>(*this, "bisection");
  }

  void launch(const ExecutionSpace& space, const graph::Slab& slab) const {
    const Shape& held = slab.operands[0].shape;
    const Index rows = element_count({held.begin(), held.end() - 1});
    search_sorted(space, {grid_.operands[0].type, rows, held.back(), slab.region.size() / rows, is_right_},
                  slab.operands[0].data, slab.operands[1].data, static_cast<Index*>(slab.results[0].data));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_search(item.inputs[0], item.inputs[1], is_right_, item.results[0]);
  }

 private:
  bool is_right_;
};

class ListedNode final : public MovingNode {
 public:
  explicit ListedNode(std::vector<Index> integers)
      : MovingNode("listed integers"),
        integers_(std::move(integers)),
        digest_(graph::digest_of_bytes(integers_.data(), integers_.size() * sizeof(Index))) {
    grid_.batch = {std::ssize(integers_)};
    grid_.results = {graph::along_first_axes(grid_.batch, 1, dtype::int64)};
  }

  [[nodiscard]] std::string settings() const override { return digest_; }

 private:
  void move(const ExecutionSpace& space, const graph::Slab& slab) const override {
    upload_bytes(space, slab.results[0].data, integers_.data() + slab.region.start[0],
                 slab.region.count[0] * Index{sizeof(Index)});
  }

  [[nodiscard]] c128 element_at(const Shape& place, const graph::Sample& /*item*/) const override {
    return graph::value_of_integer(integers_[place[0]]);
  }

  std::vector<Index> integers_;
  std::string digest_;
};

}  // namespace

BadIndex::BadIndex(Index index, Index length, int line)
    : InputError(fmt::format("{}the index {} is outside an axis of length {}",
                             line > 0 ? fmt::format("line {}: ", line) : "", index, length)) {}

void IndexCheck::refuse(Index index) const {
  if (takes_negative) throw BadIndex(index, length, line);
  throw InputError(BadIndex(index, length, line).what());
}

void tie_by_runs(graph::Binding& array, std::size_t first, int grid_axis, const RunsPointer& runs) {
  for (int axis = 0; axis < std::ssize(runs->shape()); ++axis)
    array.ties[first + axis] = {grid_axis,
                                {{.extent = runs->shape()[axis], .runs = runs, .axis_of_runs = axis}}};
}

Index flat_start(const graph::Binding& array, const Region& slab, std::size_t first, std::size_t axes) {
  const Region part = array.part(slab);
  Index start = 0;
  for (std::size_t axis = first; axis < first + axes; ++axis)
    start = start * array.shape[axis] + part.start[axis];
  return start;
}

NodePointer make_index_check(const Value& indices, const IndexCheck& check) {
  return std::make_unique<IndexCheckNode>(indices, check);
}

NodePointer make_last_writers(const Value& places, Index length) {
  return std::make_unique<LastWritersNode>(places, length);
}

NodePointer make_search(const Value& sorted, const Value& keys, bool is_right) {
  return std::make_unique<SearchNode>(sorted, keys, is_right);
}

NodePointer make_listed(std::vector<Index> integers) {
  return std::make_unique<ListedNode>(std::move(integers));
}

}  // namespace crunch::ops
