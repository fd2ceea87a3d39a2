#include "crunch/ops/gemv.hpp"

#include <algorithm>

#include "crunch/blas/gemv.hpp"
#include "crunch/ops/ragged.hpp"
#include "crunch/stream/device/queue.hpp"

namespace crunch::ops {
namespace {

class GemvOperation final : public stream::Operation {
 public:
  GemvOperation(const GemvRequest& request, stream::Inputs& inputs)
      : scaling_(request.scaling), conjugate_(request.op == MatrixOp::conjugate_transpose) {
    const stream::Input input = inputs.open(request.a);
    if (input.offsets && (request.op != MatrixOp::none || request.column_major)) {
      throw InputError("--offsets cuts the rows of [rows, n]; leave out --op and --column-major");
    }
    Items a = matrices_of(input, {-2, -1}, request.column_major, inputs);
    if (request.op != MatrixOp::none) std::ranges::reverse(a.axes);
    operands_ = {a, vectors_of(inputs.open(request.x))};
    require_length(operands_.back(), a.extent(1));
    if (scaling_.addend) {
      operands_.push_back(vectors_of(inputs.open(*scaling_.addend)));
      require_length(operands_.back(), a.extent(0));
    }
    type_ = scaling_.is_complex() ? inputs.working_type().complex() : inputs.working_type();
    input.offsets ? lay_out_ragged(input.offsets) : lay_out();
  }

  [[nodiscard]] const stream::Layout& layout() const override { return layout_; }

  [[nodiscard]] std::string settings() const override {
    return to_string({operands_[0].axes[0], conjugate_}) + scaling_.text();
  }

  [[nodiscard]] std::unique_ptr<stream::Kernel> plan() const override {
    if (!layout_.inputs[0].offsets) return kernel_for<Kernel>(type_, *this);
    return with_type(type_, [&](auto zero) {
      const Index pitch = element_count(operands_[1].batch()) == 1 ? 0 : operands_[1].extent(0);
      return ragged_kernel(ragged_gemv<decltype(zero)>(options()), layout_, {pitch, scaling_.adds()});
    });
  }

  [[nodiscard]] check::Deviation verify(const check::Sample& item) const override {
    return check::check_product(check::conjugated(operands_[0].matrix(item.inputs[0]), conjugate_),
                                operands_[1].matrix(item.inputs[1]),
                                scaling_.epilogue(item, operands_, out_, type_));
  }

 private:
  template <class T>
  class Kernel final : public stream::Kernel {
   public:
    explicit Kernel(const GemvOperation& operation) : operation_(operation), gemv_(operation.options()) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return gemv_.bytes(stream::items_in(largest));
    }

    void reserve(const stream::Queue& queue, const Region& largest) override {
      gemv_.reserve(queue.space, stream::items_in(largest));
    }

    void run(const stream::Queue& queue, const stream::Slab& slab) const override {
      const auto input = [&](int i) {
        return operation_.operands_[i].template view<const T>(slab.inputs[i], slab.region);
      };
      gemv_(queue.space, input(0), input(1), operation_.scaling_.adds() ? input(2) : Strided<const T>{},
            operation_.out_.template view<T>(slab.results[0], slab.region));
    }

    [[nodiscard]] std::string describe() const override { return gemv_.describe(); }

   private:
    const GemvOperation& operation_;
    Gemv<T> gemv_;
  };

  void lay_out() {
    out_ = result_items(broadcast_batches(operands_), {operands_[0].extent(0)});
    layout_ = item_layout(operands_, {out_}, type_);
  }

  void lay_out_ragged(const ItemOffsets& offsets) {
    layout_.batch = {std::ssize(*offsets) - 1};
    const Items& x = operands_[1];
    if (x.shape.size() > 2 || (x.batch() != layout_.batch && element_count(x.batch()) != 1)) {
      throw InputError(x.description() + ", but there are " + std::to_string(layout_.batch[0]) + " items");
    }
    layout_.inputs = {ragged_operand(operands_[0].shape, offsets, type_), x.in_grid(layout_.batch, type_)};
    if (scaling_.addend) {
      if (operands_[2].shape.size() != 1)
        throw InputError(operands_[2].name + " must be one value for each row of A");
      layout_.inputs.push_back(ragged_operand(operands_[2].shape, offsets, type_));
    }
    layout_.results = {ragged_result(*offsets, [](Index rows) { return rows; }, type_)};
    out_ = result_items({}, layout_.results[0].shape);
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
            .alpha = scaling_.alpha,
            .beta = scaling_.beta};
  }

  Scaling scaling_;
  bool conjugate_;
  /// op(A), X, and perhaps Y.
  std::vector<Items> operands_;
  Items out_;
  Type type_;
  stream::Layout layout_;
};

}  // namespace

std::unique_ptr<stream::Operation> make_gemv(const GemvRequest& request, stream::Inputs& inputs) {
  return std::make_unique<GemvOperation>(request, inputs);
}

}  // namespace crunch::ops
