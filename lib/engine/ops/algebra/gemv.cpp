#include "engine/ops/algebra/gemv.hpp"

#include <algorithm>

#include "crunch/blas/gemv.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/ops/ragged.hpp"

namespace crunch::ops {
namespace {

class GemvNode final : public graph::Node {
 public:
  GemvNode(const std::vector<Value>& operands, const GemvSettings& settings, Messages& messages)
      : coefficients_(settings.coefficients),
        conjugate_(settings.op == MatrixOp::conjugate_transpose),
        type_(coefficients_.type_with(operands)) {
    const ItemOffsets& offsets = operands[0].offsets;
    if (offsets && (settings.op != MatrixOp::none || settings.column_major)) {
      throw InputError(messages.option("offsets") + " cuts the rows of [rows, n]; leave out " +
                       messages.option("op") + " and " + messages.option("column_major"));
    }
    Items a = matrices_of(operands[0], {-2, -1}, settings.column_major, messages);
    if (settings.op != MatrixOp::none) std::ranges::reverse(a.axes);
    operands_ = {a, vectors_of(operands[1], messages)};
    require_length(operands_.back(), a.extent(1));
    if (operands.size() > 2) {
      operands_.push_back(vectors_of(operands[2], messages));
      require_length(operands_.back(), a.extent(0));
    }
    offsets ? lay_out_ragged(offsets) : lay_out();
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({operands_[0].axes[0], conjugate_}) + coefficients_.text();
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    if (!grid_.operands[0].offsets) return kernel_of<Gemv>(*this, type_, ByItems{}, options());
    return with_type(type_, [&](auto zero) {
      const Index pitch = element_count(operands_[1].batch()) == 1 ? 0 : operands_[1].extent(0);
      return ragged_kernel(ragged_gemv<decltype(zero)>(options()), grid_, {pitch, coefficients_.adds()});
    });
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    out_.name_axes(results[0], {operands_[0].axis_among(operands[0], 0)});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_product(reference::conjugated(operands_[0].matrix(item.inputs[0]), conjugate_),
                                    operands_[1].matrix(item.inputs[1]),
                                    coefficients_.epilogue(item, operands_, out_, type_));
  }

  template <class T>
  void launch(const Gemv<T>& gemv, const ExecutionSpace& space, const graph::Slab& slab) const {
    const auto operand = [&](int i) { return operands_[i].view<const T>(slab.operands[i], slab.region); };
    gemv(space, operand(0), operand(1), coefficients_.adds() ? operand(2) : Strided<const T>{},
         out_.view<T>(slab.results[0], slab.region));
  }

  [[nodiscard]] std::optional<double> product_scale() const override { return coefficients_.magnitude(); }

 private:
  void lay_out() {
    out_ = result_items(broadcast_batches(operands_), {operands_[0].extent(0)});
    grid_ = item_grid(operands_, {out_}, type_);
  }

  void lay_out_ragged(const ItemOffsets& offsets) {
    grid_.batch = {std::ssize(*offsets) - 1};
    const Items& x = operands_[1];
    if (x.shape.size() > 2 || (x.batch() != grid_.batch && element_count(x.batch()) != 1)) {
      throw InputError(x.description() + ", but there are " + std::to_string(grid_.batch[0]) + " items");
    }
    grid_.operands = {ragged_binding(operands_[0].shape, offsets, type_), x.in_grid(grid_.batch, type_)};
    if (operands_.size() > 2) {
      if (operands_[2].shape.size() != 1)
        throw InputError(operands_[2].name + " must be one value for each row of A");
      grid_.operands.push_back(ragged_binding(operands_[2].shape, offsets, type_));
    }
    grid_.results = {ragged_result(*offsets, [](Index rows) { return rows; }, type_)};
    out_ = result_items({}, grid_.results[0].shape);
  }

  void require_length(const Items& vectors, Index length) const {
    if (vectors.extent(0) == length) return;
    throw InputError(operands_[0].description() + ", so " + vectors.name +
                     " must have a last axis of length " + std::to_string(length) + "; its shape is " +
                     to_string(vectors.shape));
  }

  [[nodiscard]] GemvOptions options() const {
    const Items& a = operands_[0];
    return {.rows = a.extent(0),
            .columns = a.extent(1),
            .by_rows = a.axes[0] < a.axes[1],
            .conjugate = conjugate_,
            .alpha = coefficients_.alpha,
            .beta = coefficients_.beta,
            .shared_by = grid_.operands[0].offsets ? 0 : shared_by()};
  }

  [[nodiscard]] Index shared_by() const {
    const Shape batch = out_.batch();
    Shape own = operands_[0].batch();
    own.insert(own.begin(), batch.size() - own.size(), 1);
    Index longest = 0;
    for (std::size_t axis = 0; axis < batch.size(); ++axis)
      longest = std::max(longest, own[axis] == 1 ? batch[axis] : 0);
    return longest;
  }

  Coefficients coefficients_;
  bool conjugate_;
  Type type_;
  /// op(A), X, and perhaps Y.
  std::vector<Items> operands_;
  Items out_;
};

}  // namespace

NodePointer make_gemv(const std::vector<Value>& operands, const GemvSettings& settings, Messages& messages) {
  return std::make_unique<GemvNode>(operands, settings, messages);
}

}  // namespace crunch::ops
