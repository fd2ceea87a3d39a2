#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/axes/axis.hpp"
#include "crunch/core/outcome.hpp"
#include "crunch/core/strided.hpp"
#include "crunch/core/sum_pieces.hpp"
#include "engine/graph/grid.hpp"
#include "engine/graph/sample.hpp"

namespace crunch {
struct Queue;
}

namespace crunch::graph {

/// An array's part of a slab: dense, in the type of its Binding, in the device's memory.
struct Array {
  void* data = nullptr;
  Shape shape;

  template <class T>
  [[nodiscard]] Strided<T> as() const {
    return dense(static_cast<T*>(data), shape);
  }
};

/// What a kernel is handed: a region of its node's grid, and that region's part of each array.
struct Slab {
  Region region;
  std::vector<Array> operands{};
  std::vector<Array> results{};
  /// Only for a grid that has outcomes.
  Strided<Outcome> outcomes{};
  /// One kernel may serve several calls. Slabs with the same `call` are cut from the same arrays, so what the
  /// kernel has found from a part of one still holds. Null promises nothing.
  const void* call = nullptr;
};

/// A node's plan on the device. It is made from the whole shapes, never from a slab's: that is what gives an
/// item the same bits however the job is cut.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// The memory that it holds after `reserve(queue, largest)`.
  [[nodiscard]] virtual Index bytes(const Region& /*largest*/) const { return 0; }
  /// The part of that which it takes from a WorkLoan, if there is one.
  [[nodiscard]] virtual Index work_bytes(const Region& /*largest*/) const { return 0; }
  virtual void reserve(const Queue& /*queue*/, const Region& /*largest*/) {}

  /// The slabs that cut a summed axis come one after another. The first begins the sums, and the one that
  /// reaches the end writes the results.
  virtual void run(const Queue& queue, const Slab& slab) const = 0;

  /// The device bytes that carry the sums of `items` from one slab to the next. With them, a stopped job
  /// goes on in the middle of an item.
  [[nodiscard]] virtual std::span<std::byte> carry(Index /*items*/) const { return {}; }

  /// The doubles of one item in a piece of its sum. Zero if ranks can't share that, and so call neither of
  /// the two below. They are those of a SumTree.
  [[nodiscard]] virtual Index piece_width() { return 0; }
  virtual void share(Range /*blocks*/, const PieceCopy& /*send*/) {}
  virtual void join(const Queue& /*queue*/, Index /*items*/, Range /*blocks*/, const PieceCopy& /*receive*/) {
  }

  [[nodiscard]] virtual std::string describe() const = 0;
};

/// An elementwise step whose results can be far smaller or larger than its operands.
struct Growth {
  /// Whether it is `exp(x)` or `a ** x`, and not a product, a quotient, a fixed power or a narrowing
  /// conversion.
  bool is_exponential = false;
  /// The size of `a`, if that is a constant.
  double base = 0;
};

class Node;

/// One of several nodes that do the work of a larger one. Its first operand is the result of the stage
/// before, or else the first operand of the larger node.
struct NodeStage {
  std::shared_ptr<const Node> node;
  /// Its other operands, by their numbers among those of the larger node.
  std::vector<int> further_operands{};
};

/// One operation on arrays, built from the names, shapes and types of its operands. Files, slices, stored
/// types, memory, shards, resuming and timing are none of its business.
class Node {
 public:
  virtual ~Node() = default;

  [[nodiscard]] const Grid& grid() const { return grid_; }

  /// Every option that changes a value. Runs that differ in it are different jobs.
  [[nodiscard]] virtual std::string settings() const = 0;

  /// Called once the device has started. It allocates nothing there. The node must outlive the kernel.
  [[nodiscard]] virtual std::unique_ptr<Kernel> plan() const = 0;

  /// Recomputes one item, or some values of a large one, without the kernel.
  [[nodiscard]] virtual Deviation verify(const Sample& item) const = 0;

  /// If its results are sums of products of two of its operands' elements: what those sums are multiplied by.
  /// Such results underflow long before the operands do.
  [[nodiscard]] virtual std::optional<double> product_scale() const { return std::nullopt; }

  [[nodiscard]] virtual std::optional<Growth> growth() const { return std::nullopt; }

  /// Whether it only moves elements, or does a little with each. A pass may then repeat it rather than keep
  /// its result.
  [[nodiscard]] virtual bool is_light() const { return false; }

  /// Whether it only prepares the work of its users, as a sort of bins does. If several share its result, an
  /// earlier pass keeps that.
  [[nodiscard]] virtual bool is_preparation() const { return false; }

  /// For a node whose items share their operands, as the elements of a matrix product do: the real
  /// multiplications for a `region` of its grid. The time of any other node follows from its bytes.
  [[nodiscard]] virtual double multiply_adds(const Region& /*region*/) const { return 0; }

  /// Nodes with smaller items that, one after another, give its one result to the same bits. Empty if there
  /// are none, or if its own items fit `memory`.
  [[nodiscard]] virtual std::vector<NodeStage> stages_within(Index /*memory*/) const { return {}; }

  /// Names the axes of its `results` that are needed whole, such as the rows of a product. Those that are
  /// tied to an operand's have their names already, and so have its `scales`.
  virtual void name_axes(const std::vector<Axes>& /*operands*/, std::vector<Axes>& /*results*/) const {}

 protected:
  Grid grid_;
};

}  // namespace crunch::graph
