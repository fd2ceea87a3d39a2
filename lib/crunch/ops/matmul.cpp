#include "crunch/ops/matmul.hpp"

#include "crunch/blas/matmul.hpp"
#include "crunch/stream/device/queue.hpp"

namespace crunch::ops {
namespace {

Items factor(const std::string& address, MatrixOp op, bool column_major, stream::Inputs& inputs) {
  return matrices_of(open_dense(address, inputs), op == MatrixOp::none ? Shape{-2, -1} : Shape{-1, -2},
                     column_major, inputs);
}

class MatmulOperation final : public stream::Operation {
 public:
  MatmulOperation(const MatmulRequest& request, stream::Inputs& inputs)
      : a_(factor(request.a, request.op_a, request.column_major, inputs)),
        b_(factor(request.b, request.op_b, request.column_major, inputs)),
        type_(inputs.working_type()),
        options_{.rows = a_.extent(0),
                 .inner = a_.extent(1),
                 .columns = b_.extent(1),
                 .conjugate_a = request.op_a == MatrixOp::conjugate_transpose,
                 .conjugate_b = request.op_b == MatrixOp::conjugate_transpose} {
    if (b_.extent(0) != options_.inner) {
      throw InputError(a_.description() + ", and " + b_.description() + ": " +
                       std::to_string(options_.inner) + " columns don't match " +
                       std::to_string(b_.extent(0)) + " rows; see --op-a and --op-b");
    }
    require_width(b_, options_.columns);
    out_ = result_items(broadcast_batches({a_, b_}), {options_.rows, options_.columns}, request.column_major);
    layout_ = item_layout({a_, b_}, {out_}, type_);
  }

  [[nodiscard]] const stream::Layout& layout() const override { return layout_; }

  [[nodiscard]] std::string settings() const override {
    return to_string({a_.axes[0], b_.axes[0], out_.axes[0], options_.conjugate_a, options_.conjugate_b});
  }

  [[nodiscard]] std::unique_ptr<stream::Kernel> plan() const override {
    return kernel_for<Kernel>(type_, *this);
  }

  [[nodiscard]] check::Deviation verify(const check::Sample& item) const override {
    return check::check_product(check::conjugated(a_.matrix(item.inputs[0]), options_.conjugate_a),
                                check::conjugated(b_.matrix(item.inputs[1]), options_.conjugate_b),
                                {.out = out_.matrix(item.results[0]), .is_double = type_.is_double});
  }

 private:
  template <class T>
  class Kernel final : public stream::Kernel {
   public:
    explicit Kernel(const MatmulOperation& operation) : operation_(operation), matmul_(operation.options_) {}

    void run(const stream::Queue& queue, const stream::Slab& slab) const override {
      matmul_(queue.space, operation_.a_.template view<const T>(slab.inputs[0], slab.region),
              operation_.b_.template view<const T>(slab.inputs[1], slab.region),
              operation_.out_.template view<T>(slab.results[0], slab.region));
    }

    [[nodiscard]] std::string describe() const override { return matmul_.describe(); }

   private:
    const MatmulOperation& operation_;
    Matmul<T> matmul_;
  };

  /// op(A) and op(B).
  Items a_;
  Items b_;
  Items out_;
  Type type_;
  MatmulOptions options_;
  stream::Layout layout_;
};

}  // namespace

std::unique_ptr<stream::Operation> make_matmul(const MatmulRequest& request, stream::Inputs& inputs) {
  return std::make_unique<MatmulOperation>(request, inputs);
}

}  // namespace crunch::ops
