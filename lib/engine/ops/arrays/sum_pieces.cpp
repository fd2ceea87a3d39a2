#include "engine/ops/arrays/sum_pieces.hpp"

#include <algorithm>

#include "crunch/arrays/copy.hpp"
#include "crunch/arrays/reduce.hpp"
#include "engine/graph/queue.hpp"
#include "engine/ops/arrays/reduction.hpp"

namespace crunch::ops {
namespace {

int summed_axis_of(const graph::Grid& grid) {
  const std::vector<graph::Tie>& ties = grid.operands[0].ties;
  return static_cast<int>(std::ranges::find(ties, grid.summed_axis(), &graph::Tie::axis) - ties.begin());
}

Index pieces_before(const Shape& borders, std::size_t share) {
  Index pieces = 0;
  for (std::size_t i = 0; i < share; ++i) pieces += std::ssize(sum_pieces(borders[i], borders[i + 1]));
  return pieces;
}

graph::Binding pieces_binding(const Shape& shape) {
  graph::Binding binding = graph::along_first_axes(shape, 0, dtype::float64);
  for (std::size_t axis = 1; axis + 1 < shape.size(); ++axis)
    binding.ties[axis].axis = static_cast<int>(axis) - 1;
  return binding;
}

void copy_doubles(const Queue& queue, void* from, void* to, Index count) {
  copy_array(queue.space, {from, dtype::float64, {count}, {1}}, {to, dtype::float64, {count}, {1}});
}

/// The plain sum of one item's terms or pieces, for --verify.
struct PlainSum {
  c128 value{};
  double magnitude = 0;
  /// For whole numbers, whose sums wrap.
  std::uint64_t bits = 0;

  void add_terms(const graph::ItemArray& terms) {
    const Partition parts(whole(terms.shape), run_tile(terms.shape, 1 << 16));
    for (Index i = 0; i < parts.size(); ++i) {
      c128 of_part{};
      for (const c128 term : terms.values(parts[i])) {
        of_part = of_part + term;
        magnitude += std::abs(term.re) + std::abs(term.im);
        bits += bits_of(term.re) + bits_of(term.im);
      }
      value = value + of_part;
    }
  }

  /// A piece of an exact sum has a double for each 16 bits.
  void add_pieces(const graph::ItemArray& pieces) {
    const graph::Values all = pieces.values(whole(pieces.shape));
    for (Index i = 0; i < std::ssize(all); ++i) {
      const Index place = i % pieces.shape.back();
      (place == 0 ? value.re : value.im) += all[i].re;
      magnitude += std::abs(all[i].re);
      bits += bits_of(all[i].re) << (16 * place);
    }
  }

  [[nodiscard]] graph::Deviation deviation_of(const PlainSum& actual, Type type) const {
    if (!type.is_floating())
      return {.scale = 1, .squared_error = actual.bits == bits ? 0.0L : 1.0L, .values = 1};
    // Some order of such terms may overflow.
    if (!(magnitude < (type.is_double ? 1e307 : 1e38))) return {};
    graph::Deviation deviation{.tolerance = reference::residual_tolerance(type.is_double),
                               .scale = graph::Deviation::square({magnitude, 0})};
    deviation.add(actual.value, value);
    return deviation;
  }

  [[nodiscard]] static std::uint64_t bits_of(double whole) {
    return std::abs(whole) <= 0x1p64 ? static_cast<std::uint64_t>(static_cast<Integer>(whole)) : 0;
  }
};

/// What both halves of a divided sum have.
class DividedSumNode : public graph::Node {
 public:
  [[nodiscard]] std::string settings() const override { return to_string(borders_) + std::to_string(axis_); }

 protected:
  DividedSumNode(const graph::Node& sum, Shape borders)
      : options_(*reduce_options_of(sum)), axis_(summed_axis_of(sum.grid())), borders_(std::move(borders)) {
    grid_ = sum.grid();
  }

  [[nodiscard]] ReduceStep step_of(const graph::Array& terms, Index first) const {
    const auto axis = terms.shape.begin() + axis_;
    return {terms.data, element_count({terms.shape.begin(), axis}), *axis,
            element_count({axis + 1, terms.shape.end()}), first};
  }

  ReduceOptions options_;
  int axis_;
  Shape borders_;
};

class PiecesNode final : public DividedSumNode {
 public:
  PiecesNode(const graph::Node& sum, const Shape& borders, std::size_t share)
      : DividedSumNode(sum, {borders[share], borders[share + 1]}), first_(borders_[0] * grid_.sum.block) {
    grid_.sum.extent = borders_[1] * grid_.sum.block - first_;
    grid_.operands[0].ties[axis_].links = {{.first = first_, .last = first_, .extent = options_.length}};
    grid_.results = {pieces_binding(place_of_pieces(sum, borders, share).count)};
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<Kernel>(*this);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    PlainSum terms;
    terms.add_terms(item.inputs[0]);
    PlainSum pieces;
    pieces.add_pieces(item.results[0]);
    return terms.deviation_of(pieces, options_.type);
  }

 private:
  /// Its carry is the pieces so far, followed by a copy of the tree's own carry.
  class Kernel final : public graph::Kernel {
   public:
    explicit Kernel(const PiecesNode& node) : node_(node), reduce_(node.options_) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      const Index items = graph::items_in(largest);
      return reduce_.bytes(items, largest.count.back()) + carry_doubles(items) * Index{sizeof(double)};
    }

    void reserve(const Queue& queue, const Region& largest) override {
      const Index items = graph::items_in(largest);
      reduce_.reserve(queue.space, items, largest.count.back());
      carry_ = allocate<double>(queue.space, "crunch::sum_pieces", carry_doubles(items));
    }

    void run(const Queue& queue, const graph::Slab& slab) const override {
      const Index items = graph::items_in(slab.region);
      const Index piece = items * reduce_.tree().width();
      const Index all_pieces = node_.grid_.results[0].shape[0] * piece;
      const Index of_tree = carry_doubles(items) - all_pieces;
      reduce_.tree().share(node_.borders_[0], node_.borders_[1], [&](Index number, double* sums) {
        copy_doubles(queue, sums, carry_.data() + number * piece, piece);
      });
      if (slab.region.start.back() > 0)
        copy_doubles(queue, carry_.data() + all_pieces, reduce_.carry(items).data(), of_tree);
      reduce_(queue.space, node_.step_of(slab.operands[0], node_.first_ + slab.region.start.back()), nullptr);
      if (node_.grid_.finishes(slab.region)) {
        copy_doubles(queue, carry_.data(), slab.results[0].data, all_pieces);
      } else {
        copy_doubles(queue, reduce_.carry(items).data(), carry_.data() + all_pieces, of_tree);
      }
    }

    [[nodiscard]] std::span<std::byte> carry(Index items) const override {
      return std::as_writable_bytes(std::span(carry_.data(), carry_doubles(items)));
    }

    [[nodiscard]] std::string describe() const override { return "pieces of " + reduce_.describe(); }

   private:
    [[nodiscard]] Index carry_doubles(Index items) const {
      const SumTree& tree = reduce_.tree();
      return (node_.grid_.results[0].shape[0] + sum_levels(tree.blocks())) * items * tree.width();
    }

    const PiecesNode& node_;
    /// Each run tells its tree where that slab's pieces go.
    mutable Reduce reduce_;
    Buffer<double> carry_;
  };

  /// Its first term in the whole sum.
  Index first_;
};

class JoinedSumNode final : public DividedSumNode {
 public:
  JoinedSumNode(const graph::Node& sum, const Shape& borders) : DividedSumNode(sum, borders) {
    graph::Binding last_block = grid_.operands[0];
    last_block.shape = last_block_of(sum).count;
    last_block.ties[axis_] = {};
    grid_.operands = {pieces_binding(shape_of_pieces(sum, borders)), last_block};
    grid_.sum = {};
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<Kernel>(*this);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    PlainSum terms;
    terms.add_pieces(item.inputs[0]);
    terms.add_terms(item.inputs[1]);
    PlainSum result;
    result.add_terms(item.results[0]);
    return terms.deviation_of(result, options_.type);
  }

 private:
  class Kernel final : public graph::Kernel {
   public:
    explicit Kernel(const JoinedSumNode& node)
        : node_(node), reduce_(node.options_), block_(plan_reduce(node.options_).block()) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return reduce_.bytes(graph::items_in(largest), block_);
    }

    void reserve(const Queue& queue, const Region& largest) override {
      reduce_.reserve(queue.space, graph::items_in(largest), block_);
      tree_ = &reduce_.tree();
    }

    void run(const Queue& queue, const graph::Slab& slab) const override {
      const Index items = graph::items_in(slab.region);
      const Index piece = items * tree_->width();
      const Shape& borders = node_.borders_;
      auto* next = static_cast<double*>(slab.operands[0].data);
      for (std::size_t share = 0; share + 1 < borders.size(); ++share) {
        tree_->join(queue.space, items, borders[share], borders[share + 1],
                    [&](Index /*number*/, double* sums) {
                      copy_doubles(queue, std::exchange(next, next + piece), sums, piece);
                    });
      }
      reduce_(queue.space, node_.step_of(slab.operands[1], borders.back() * block_), slab.results[0].data);
    }

    [[nodiscard]] std::string describe() const override { return "joined pieces of " + reduce_.describe(); }

   private:
    const JoinedSumNode& node_;
    Reduce reduce_;
    Index block_;
    const SumTree* tree_ = nullptr;
  };
};

}  // namespace

bool is_plain_sum(const graph::Node& node) {
  const ReduceOptions* const options = reduce_options_of(node);
  return options != nullptr && options->to == ReduceTo::sum && element_count(node.grid().batch) > 0;
}

Shape shape_of_pieces(const graph::Node& sum, const Shape& borders) {
  Shape shape = sum.grid().batch;
  shape.insert(shape.begin(), pieces_before(borders, borders.size() - 1));
  shape.push_back(Reduce(*reduce_options_of(sum), Machine{}).tree().width());
  return shape;
}

Region place_of_pieces(const graph::Node& sum, const Shape& borders, std::size_t share) {
  Region place = whole(shape_of_pieces(sum, borders));
  place.start[0] = pieces_before(borders, share);
  place.count[0] = pieces_before(borders, share + 1) - place.start[0];
  return place;
}

Region last_block_of(const graph::Node& sum) {
  const graph::Grid& grid = sum.grid();
  Region terms = grid.region();
  terms.start.back() = (grid.sum.extent - 1) / grid.sum.block * grid.sum.block;
  terms.count.back() -= terms.start.back();
  return grid.operands[0].part(terms);
}

NodePointer make_sum_pieces(const graph::Node& sum, const Shape& borders, std::size_t share) {
  return std::make_unique<PiecesNode>(sum, borders, share);
}

NodePointer make_joined_sum(const graph::Node& sum, const Shape& borders) {
  return std::make_unique<JoinedSumNode>(sum, borders);
}

}  // namespace crunch::ops
