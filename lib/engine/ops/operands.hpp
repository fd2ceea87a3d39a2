#pragma once

#include <string>
#include <vector>

#include "crunch/core/error.hpp"
#include "engine/graph/messages.hpp"
#include "engine/graph/node.hpp"
#include "engine/graph/value.hpp"
#include "engine/references/algebra/products.hpp"

// What nodes have in common in naming axes, broadcasting, and handing matrices to kernels.
namespace crunch::ops {

using graph::Messages;
using graph::Value;
using NodePointer = std::unique_ptr<graph::Node>;

inline constexpr Index max_result_width = 16384;

enum class MatrixOp { none, transpose, conjugate_transpose };

/// For the operand of a node that takes no ragged batches.
const Value& require_dense(const Value& value);

/// NumPy's axis numbers, which may be negative, as distinct axes of `value`.
[[nodiscard]] std::vector<int> resolve_axes(const Shape& axes, const Value& value, const Messages& messages);

/// An array whose items are the `axes` of `shape`, in that order. Its other axes are batch.
struct Items {
  Shape shape;
  std::vector<int> axes;
  std::string name{};

  [[nodiscard]] Index extent(int item_axis) const { return shape[axes[item_axis]]; }
  [[nodiscard]] Shape batch() const;

  /// Of this array's `all` axes, that of its items with this number.
  [[nodiscard]] const Axis& axis_among(const Axes& all, int item_axis) const { return all[axes[item_axis]]; }

  /// Gives the axes of its items these `names`, as far as it has any.
  void name_axes(Axes& all, const Axes& names) const {
    for (std::size_t i = 0; i < axes.size(); ++i) all[axes[i]] = names[i];
  }

  /// "NAME has the shape (3, 4)", to begin an error with.
  [[nodiscard]] std::string description() const { return Value{name, shape, {}}.description(); }

  /// For `Node::verify`: this array's `item`.
  [[nodiscard]] reference::ItemArray matrix(const reference::ItemArray& item) const {
    return reference::as_matrix(item, axes);
  }

  /// With its batch axes broadcast against those of the grid.
  [[nodiscard]] graph::Binding in_grid(const Shape& grid_batch, Type type) const;

  /// `array`, which is this one's part of `slab`, with the slab's batch axes first and the item's last.
  template <class T>
  [[nodiscard]] Strided<T> view(const graph::Array& array, const Region& slab) const {
    Strided<T> result{static_cast<T*>(array.data), {}, {}};
    arrange(array.shape, slab, result.shape, result.strides);
    return result;
  }

 private:
  void arrange(const Shape& part, const Region& slab, Shape& extents, Shape& strides) const;
};

/// The matrices along `axes`, which are transposed if `column_major`. A MATLAB matrix needs that.
[[nodiscard]] Items matrices_of(const Value& value, const Shape& axes, bool column_major, Messages& messages);
[[nodiscard]] Items vectors_of(const Value& value, const Messages& messages);

/// The matrices along the last two axes of a dense value, which must be square.
[[nodiscard]] Items square_matrices(const Value& value, bool column_major, Messages& messages);

/// Throws InputError if `operand` would make a matrix result of this `width`, and that is past the limit.
void require_width(const Items& operand, Index width, const std::string& way_out = "take a slice of it");

/// Items of the shape `item`, after the axes of `batch`.
[[nodiscard]] Items result_items(Shape batch, const Shape& item, bool column_major = false);

/// An array whose first axis is cut into items by `offsets`.
[[nodiscard]] graph::Binding ragged_binding(const Shape& shape, ItemOffsets offsets, Type type);

/// A flat result in which an item of some number of rows has `size(rows)` elements.
[[nodiscard]] graph::Binding ragged_result(const Shape& offsets, const std::function<Index(Index)>& size,
                                           Type type);

/// NumPy's broadcast of two shapes, if they have one.
[[nodiscard]] std::optional<Shape> broadcast(Shape a, Shape b);

/// That of the operands' batch shapes. Throws InputError if there is none.
[[nodiscard]] Shape broadcast_batches(const std::vector<Items>& operands);

/// The grid of a node that takes one item of each of `operands` at a time, and yields one of `results`.
[[nodiscard]] graph::Grid item_grid(const std::vector<Items>& operands, const std::vector<Items>& results,
                                    Type type);

/// The same, with an outcome for each item.
[[nodiscard]] graph::Grid fallible_grid(const std::vector<Items>& operands, const std::vector<Items>& results,
                                        Type type);

/// With all its digits, for a node's settings.
[[nodiscard]] std::string exact_text(double number);

}  // namespace crunch::ops
