#pragma once

#include <string>
#include <vector>

#include "crunch/check/products.hpp"
#include "crunch/stream/inputs.hpp"
#include "crunch/stream/operation.hpp"

// What operations share in naming axes, broadcasting, and handing matrices to kernels.
namespace crunch::ops {

inline constexpr Index max_result_width = 16384;

enum class MatrixOp { none, transpose, conjugate_transpose };

/// Opens an input of an operation that takes no ragged batches.
[[nodiscard]] stream::Input open_dense(const std::string& address, stream::Inputs& inputs);

/// NumPy's axis numbers, which may be negative, as distinct axes of `input`.
[[nodiscard]] std::vector<int> resolve_axes(const Shape& axes, const stream::Input& input);

/// An operand whose items are the `axes` of `shape`, in that order. Its other axes are batch.
struct Items {
  Shape shape;
  std::vector<int> axes;
  std::string name{};

  [[nodiscard]] Index extent(int item_axis) const { return shape[axes[item_axis]]; }
  [[nodiscard]] Shape batch() const;

  /// "NAME has the shape (3, 4)", to begin an error with.
  [[nodiscard]] std::string description() const;

  /// For --verify: this operand's `item`.
  [[nodiscard]] check::ItemArray matrix(const check::ItemArray& item) const {
    return check::as_matrix(item, axes);
  }

  /// With its batch axes broadcast against those of the job.
  [[nodiscard]] stream::Operand in_grid(const Shape& job_batch, Type type) const;

  /// `array`, which is this operand's part of `slab`, with the slab's batch axes first and the item's last.
  template <class T>
  [[nodiscard]] Strided<T> view(const stream::Array& array, const Region& slab) const {
    Strided<T> result{static_cast<T*>(array.data), {}, {}};
    arrange(array.shape, slab, result.shape, result.strides);
    return result;
  }

 private:
  void arrange(const Shape& part, const Region& slab, Shape& extents, Shape& strides) const;
};

/// The matrices along `axes`, which are transposed if `column_major`. Warns of a MATLAB matrix without that.
[[nodiscard]] Items matrices_of(const stream::Input& input, const Shape& axes, bool column_major,
                                stream::Inputs& inputs);
[[nodiscard]] Items vectors_of(const stream::Input& input);

/// The matrices along the last two axes of the dense input at `address`, which must be square.
[[nodiscard]] Items square_matrices(const std::string& address, bool column_major, stream::Inputs& inputs);

/// Throws InputError if `operand` would make a matrix result of this `width`, and that is past the limit.
void require_width(const Items& operand, Index width, const std::string& way_out = "take a slice of it");

/// Items of the shape `item`, after the axes of `batch`.
[[nodiscard]] Items result_items(Shape batch, const Shape& item, bool column_major = false);

/// An operand whose first axis is cut into items by `offsets`.
[[nodiscard]] stream::Operand ragged_operand(const Shape& shape, ItemOffsets offsets, Type type);

/// A flat result in which an item of some number of rows has `size(rows)` elements.
[[nodiscard]] stream::Operand ragged_result(const Shape& offsets, const std::function<Index(Index)>& size,
                                            Type type);

/// NumPy's broadcast of the operands' batch shapes.
[[nodiscard]] Shape broadcast_batches(const std::vector<Items>& operands);

/// The job of an operation that takes one item of each of `operands` at a time, and yields one of `results`.
[[nodiscard]] stream::Layout item_layout(const std::vector<Items>& operands,
                                         const std::vector<Items>& results, Type type);

/// A `Kernel<T>` for the `T` that `type` names.
template <template <class> class Kernel, class Operation>
[[nodiscard]] std::unique_ptr<stream::Kernel> kernel_for(Type type, const Operation& operation) {
  return with_type(type, [&](auto zero) -> std::unique_ptr<stream::Kernel> {
    return std::make_unique<Kernel<decltype(zero)>>(operation);
  });
}

/// With all its digits, for an operation's settings.
[[nodiscard]] std::string exact_text(double number);

}  // namespace crunch::ops
