#include "crunch/ops/cholesky.hpp"

#include "crunch/solve/cholesky.hpp"
#include "crunch/stream/device/queue.hpp"

namespace crunch::ops {
namespace {

class CholeskyOperation final : public stream::Operation {
 public:
  CholeskyOperation(const CholeskyRequest& request, stream::Inputs& inputs)
      : a_(square_matrices(request.a, request.column_major, inputs)),
        l_(result_items(a_.batch(), {a_.extent(0), a_.extent(0)}, request.column_major)),
        type_(inputs.working_type()),
        options_{.n = a_.extent(0), .ridge = request.ridge},
        layout_(item_layout({a_}, {l_}, type_)) {
    layout_.has_outcomes = true;
  }

  [[nodiscard]] const stream::Layout& layout() const override { return layout_; }
  [[nodiscard]] std::string settings() const override {
    return to_string({a_.axes[0]}) + exact_text(options_.ridge);
  }
  [[nodiscard]] std::unique_ptr<stream::Kernel> plan() const override {
    return kernel_for<Kernel>(type_, *this);
  }

  [[nodiscard]] check::Deviation verify(const check::Sample& item) const override {
    const check::ItemArray l = l_.matrix(item.results[0]);
    return check::check_residual(
        l, check::conjugated(check::transposed(l)),
        check::with_ridge(check::mirrored(a_.matrix(item.inputs[0])), options_.ridge), type_.is_double);
  }

 private:
  template <class T>
  class Kernel final : public stream::Kernel {
   public:
    explicit Kernel(const CholeskyOperation& operation)
        : operation_(operation), cholesky_(operation.options_) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return cholesky_.bytes(stream::items_in(largest));
    }

    void reserve(const stream::Queue& queue, const Region& largest) override {
      cholesky_.reserve(queue.space, stream::items_in(largest));
    }

    void run(const stream::Queue& queue, const stream::Slab& slab) const override {
      cholesky_(queue.space, operation_.a_.template view<const T>(slab.inputs[0], slab.region),
                operation_.l_.template view<T>(slab.results[0], slab.region), slab.outcomes);
    }

    [[nodiscard]] std::string describe() const override { return cholesky_.describe(); }

   private:
    const CholeskyOperation& operation_;
    Cholesky<T> cholesky_;
  };

  Items a_;
  Items l_;
  Type type_;
  CholeskyOptions options_;
  stream::Layout layout_;
};

}  // namespace

std::unique_ptr<stream::Operation> make_cholesky(const CholeskyRequest& request, stream::Inputs& inputs) {
  return std::make_unique<CholeskyOperation>(request, inputs);
}

}  // namespace crunch::ops
