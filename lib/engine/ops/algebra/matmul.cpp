#include "engine/ops/algebra/matmul.hpp"

#include "crunch/blas/matmul.hpp"
#include "engine/ops/launcher_kernel.hpp"

namespace crunch::ops {
namespace {

Items factor(const Value& value, MatrixOp op, bool column_major, Messages& messages) {
  return matrices_of(require_dense(value), op == MatrixOp::none ? Shape{-2, -1} : Shape{-1, -2}, column_major,
                     messages);
}

class MatmulNode final : public graph::Node {
 public:
  MatmulNode(const Value& a, const Value& b, const MatmulSettings& settings, Messages& messages)
      : a_(factor(a, settings.op_a, settings.column_major, messages)),
        b_(factor(b, settings.op_b, settings.column_major, messages)),
        type_(graph::promoted(a.type, b.type)),
        options_{.rows = a_.extent(0),
                 .inner = a_.extent(1),
                 .columns = b_.extent(1),
                 .conjugate_a = settings.op_a == MatrixOp::conjugate_transpose,
                 .conjugate_b = settings.op_b == MatrixOp::conjugate_transpose} {
    if (b_.extent(0) != options_.inner) {
      throw InputError(a_.description() + ", and " + b_.description() + ": " +
                       std::to_string(options_.inner) + " columns don't match " +
                       std::to_string(b_.extent(0)) + " rows; see " + messages.option("op_a") + " and " +
                       messages.option("op_b"));
    }
    require_width(b_, options_.columns);
    out_ =
        result_items(broadcast_batches({a_, b_}), {options_.rows, options_.columns}, settings.column_major);
    grid_ = item_grid({a_, b_}, {out_}, type_);
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({a_.axes[0], b_.axes[0], out_.axes[0], options_.conjugate_a, options_.conjugate_b});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<Matmul>(*this, type_, ByItems{}, options_);
  }

  template <class T>
  void launch(const Matmul<T>& matmul, const ExecutionSpace& space, const graph::Slab& slab) const {
    matmul(space, a_.view<const T>(slab.operands[0], slab.region),
           b_.view<const T>(slab.operands[1], slab.region), out_.view<T>(slab.results[0], slab.region));
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    out_.name_axes(results[0], {a_.axis_among(operands[0], 0), b_.axis_among(operands[1], 1)});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_product(reference::conjugated(a_.matrix(item.inputs[0]), options_.conjugate_a),
                                    reference::conjugated(b_.matrix(item.inputs[1]), options_.conjugate_b),
                                    {.out = out_.matrix(item.results[0]), .is_double = type_.is_double});
  }

  [[nodiscard]] std::optional<double> product_scale() const override { return 1; }

 private:
  /// op(A) and op(B).
  Items a_;
  Items b_;
  Items out_;
  Type type_;
  MatmulOptions options_;
};

}  // namespace

NodePointer make_matmul(const Value& a, const Value& b, const MatmulSettings& settings, Messages& messages) {
  return std::make_unique<MatmulNode>(a, b, settings, messages);
}

}  // namespace crunch::ops
