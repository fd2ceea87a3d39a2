#include "engine/ops/algebra/reflectors.hpp"

#include <numeric>

#include "crunch/tall/householder.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/algebra/reflectors.hpp"

namespace crunch::ops {
namespace {

/// The most blocks that a slab reaches into.
struct ByBlocks {
  /// The places of the grid's last batch axis for each block.
  Index height = 1;

  std::array<Index, 1> operator()(const Region& slab) const {
    if (height == 1) return {graph::items_in(slab)};
    return {graph::items_in(graph::batch_of(slab)) * (ceil_div(slab.count.end()[-2] - 1, height) + 1)};
  }
};

Items along_last_axes(const Value& value, int count) {
  Items items{value.shape, std::vector<int>(count), value.name};
  std::iota(items.axes.begin(), items.axes.end(), static_cast<int>(value.shape.size()) - count);
  return items;
}

/// What the three nodes share. Below the root, the last batch axis of the grid runs along the tall matrix.
class LevelNode : public graph::Node {
 public:
  [[nodiscard]] std::string settings() const override {
    return to_string({blocks_.rows, blocks_.height, grid_.outcomes.has_value()});
  }

 protected:
  LevelNode(Index rows, Index n, Index columns, Type type)
      : blocks_(RowBlocks::of(rows, n, !on_gpu)), columns_(columns), type_(type) {}

  LevelNode(const ReflectorValues& q, Index columns)
      : LevelNode(q.rows, q.taus.shape.back(), columns, q.taus.type) {
    vectors_ = along_last_axes(q.vectors, 2 + block_axes());
    taus_ = along_last_axes(q.taus, 1 + block_axes());
  }

  [[nodiscard]] int block_axes() const { return blocks_.is_root() ? 0 : 1; }

  /// An array that has such an `item` for each block.
  [[nodiscard]] Items for_blocks(const Shape& batch, Shape item) const {
    if (!blocks_.is_root()) item.insert(item.begin(), blocks_.count());
    return result_items(batch, item);
  }

  /// Gives the grid its further axis, of this `extent`. The first axis of each array's items follows it: of
  /// the one with the number `tall` by one link, and of the others by the other.
  void tie_to_rows(Index extent, const std::vector<Items>& arrays, std::size_t tall,
                   const std::vector<graph::Link>& to_rows, const std::vector<graph::Link>& to_blocks) {
    if (blocks_.is_root()) return;
    const int axis = grid_.summed_axis();
    grid_.batch.push_back(extent);
    const std::size_t operands = grid_.operands.size();
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      graph::Binding& array = i < operands ? grid_.operands[i] : grid_.results[i - operands];
      array.ties[arrays[i].axes[0]] = {axis, i == tall ? to_rows : to_blocks};
    }
  }

  [[nodiscard]] graph::Link rows_of_block() const {
    return {blocks_.height, -blocks_.lead(), blocks_.height - 1 - blocks_.lead(), 1, blocks_.rows};
  }

  /// The place of a region along the further axis.
  [[nodiscard]] Index place_of(const Region& region) const {
    return blocks_.is_root() ? 0 : region.start.end()[-2];
  }

  template <class T>
  [[nodiscard]] Strided<T> view(const Items& items, const graph::Array& array,
                                const graph::Slab& slab) const {
    return items.view<T>(array, blocks_.is_root() ? slab.region : graph::batch_of(slab.region));
  }

  template <class T>
  [[nodiscard]] Strided<T> view_by_block(const Items& items, const graph::Array& array,
                                         const graph::Slab& slab) const {
    const Strided<T> own = view<T>(items, array, slab);
    return blocks_.is_root() ? as_only_block(own, static_cast<int>(items.axes.size())) : own;
  }

  template <class T>
  [[nodiscard]] Reflectors<T> reflectors(const graph::Array* arrays, const graph::Slab& slab) const {
    return {view_by_block<T>(vectors_, arrays[0], slab), view_by_block<T>(taus_, arrays[1], slab)};
  }

  template <class Node>
  [[nodiscard]] std::unique_ptr<graph::Kernel> kernel(const Node& node, ByBlocks blocks = {}) const {
    return kernel_of<Householder>(node, type_, OnlyWork<ByBlocks>{blocks}, blocks_, columns_);
  }

  /// For `verify`: the last axes of one block's `item`.
  [[nodiscard]] static reference::ItemArray last_matrix(const reference::ItemArray& item, int rank = 2) {
    return along_last_axes({"", item.shape, {}}, rank).matrix(item);
  }

  [[nodiscard]] reference::BlockOfQ block_of_q(const reference::ItemArray* items) const {
    return {last_matrix(items[0]), last_matrix(items[1], 1), type_.is_double};
  }

  RowBlocks blocks_;
  Index columns_;
  Type type_;
  Items vectors_{};
  Items taus_{};
  Items tall_{};
  Items top_{};
};

class ReflectorsNode final : public LevelNode {
 public:
  ReflectorsNode(const Value& a, bool can_fail)
      : LevelNode(a.shape.end()[-2], a.shape.back(), a.shape.back(), a.type) {
    tall_ = along_last_axes(a, 2);
    require_width(tall_, columns_);
    top_ = for_blocks(tall_.batch(), {columns_, columns_});
    vectors_ = for_blocks(tall_.batch(), {columns_, blocks_.pitch()});
    taus_ = for_blocks(tall_.batch(), {columns_});
    grid_ =
        (can_fail && blocks_.is_root() ? fallible_grid : item_grid)({tall_}, {top_, vectors_, taus_}, type_);
    tie_to_rows(blocks_.count(), {tall_, top_, vectors_, taus_}, 0, {rows_of_block()}, {});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override { return kernel(*this); }

  template <class T>
  void launch(const Householder<T>& householder, const ExecutionSpace& space, const graph::Slab& slab) const {
    const Reflectors<T> q = reflectors<T>(&slab.results[1], slab);
    const Strided<T> r = view_by_block<T>(top_, slab.results[0], slab);
    householder.factor(
        space, {view<const T>(tall_, slab.operands[0], slab), blocks_.first_row(place_of(slab.region))}, q,
        r);
    if (grid_.outcomes) householder.judge(space, q, r, slab.outcomes);
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_reflectors(block_of_q(&item.results[1]), last_matrix(item.results[0]),
                                       last_matrix(item.inputs[0]));
  }
};

class ProjectionNode final : public LevelNode {
 public:
  ProjectionNode(const ReflectorValues& q, const Value& b) : LevelNode(q, b.shape.back()) {
    tall_ = along_last_axes(b, 2);
    top_ = for_blocks(broadcast_batches({vectors_, tall_}), {blocks_.columns, columns_});
    grid_ = item_grid({vectors_, taus_, tall_}, {top_}, type_);
    tie_to_rows(blocks_.count(), {vectors_, taus_, tall_, top_}, 2, {rows_of_block()}, {});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override { return kernel(*this); }

  template <class T>
  void launch(const Householder<T>& householder, const ExecutionSpace& space, const graph::Slab& slab) const {
    householder.project(
        space, reflectors<T>(slab.operands.data(), slab),
        {view<const T>(tall_, slab.operands[2], slab), blocks_.first_row(place_of(slab.region))},
        view_by_block<T>(top_, slab.results[0], slab));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_projection(block_of_q(item.inputs.data()), last_matrix(item.inputs[2]),
                                       last_matrix(item.results[0]));
  }
};

/// Its grid has the rows, so that later nodes can cut them as they like. A block that a slab ends in is
/// computed whole, and only a part is stored.
class ExpansionNode final : public LevelNode {
 public:
  ExpansionNode(const ReflectorValues& q, const std::optional<Value>& top)
      : LevelNode(q, (top ? *top : q.taus).shape.back()), has_top_(top.has_value()) {
    std::vector<Items> arrays{vectors_, taus_};
    if (has_top_) top_ = arrays.emplace_back(along_last_axes(*top, 2 + block_axes()));
    tall_ = result_items(broadcast_batches(arrays), {blocks_.rows, columns_});
    grid_ = item_grid(arrays, {tall_}, type_);
    arrays.push_back(tall_);
    tie_to_rows(blocks_.rows, arrays, arrays.size() - 1, {},
                {{1, blocks_.lead(), blocks_.lead(), blocks_.height, blocks_.count()}});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel(*this, {blocks_.is_root() ? 1 : blocks_.height});
  }

  template <class T>
  void launch(const Householder<T>& householder, const ExecutionSpace& space, const graph::Slab& slab) const {
    householder.expand(space, reflectors<T>(slab.operands.data(), slab),
                       has_top_ ? view_by_block<const T>(top_, slab.operands[2], slab) : Strided<const T>{},
                       {view<T>(tall_, slab.results[0], slab), place_of(slab.region)});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const Index row = place_of(item.item);
    return reference::check_expansion(block_of_q(item.inputs.data()),
                                      has_top_ ? last_matrix(item.inputs[2]) : reference::identity(columns_),
                                      last_matrix(item.results[0]),
                                      row - blocks_.first_row(blocks_.block_of(row)));
  }

 private:
  bool has_top_;
};

}  // namespace

NodePointer make_reflectors(const Value& a, bool can_fail) {
  return std::make_unique<ReflectorsNode>(a, can_fail);
}

NodePointer make_projection(const ReflectorValues& q, const Value& b) {
  return std::make_unique<ProjectionNode>(q, b);
}

NodePointer make_expansion(const ReflectorValues& q, const std::optional<Value>& top) {
  return std::make_unique<ExpansionNode>(q, top);
}

}  // namespace crunch::ops
