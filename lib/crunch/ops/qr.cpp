#include "crunch/ops/qr.hpp"

#include "crunch/solve/qr.hpp"
#include "crunch/stream/device/queue.hpp"

namespace crunch::ops {
namespace {

class QrOperation final : public stream::Operation {
 public:
  QrOperation(const QrRequest& request, stream::Inputs& inputs)
      : a_(matrices_of(open_dense(request.a, inputs), {-2, -1}, request.column_major, inputs)),
        type_(inputs.working_type()),
        options_{.rows = a_.extent(0), .columns = a_.extent(1)},
        q_(result_items(a_.batch(), {options_.rows, options_.columns}, request.column_major)),
        r_(result_items(a_.batch(), {options_.columns, options_.columns}, request.column_major)),
        layout_(item_layout({a_}, {q_, r_}, type_)) {
    if (options_.rows < options_.columns) {
      throw InputError(a_.description() + ", so its matrices are wide, and qr takes tall or square ones; " +
                       (request.column_major ? "without" : "with") +
                       " --column-major it factors their transposes");
    }
    require_width(a_, options_.columns);
    layout_.results[1].suffix = "_r";
    layout_.has_outcomes = true;
  }

  [[nodiscard]] const stream::Layout& layout() const override { return layout_; }
  [[nodiscard]] std::string settings() const override { return to_string({a_.axes[0]}); }
  [[nodiscard]] std::unique_ptr<stream::Kernel> plan() const override {
    return kernel_for<Kernel>(type_, *this);
  }

  [[nodiscard]] check::Deviation verify(const check::Sample& item) const override {
    const check::ItemArray q = q_.matrix(item.results[0]);
    const check::Deviation residual =
        check::check_residual(q, r_.matrix(item.results[1]), a_.matrix(item.inputs[0]), type_.is_double);
    const check::Deviation skew = check::check_residual(check::conjugated(check::transposed(q)), q,
                                                        check::identity(options_.columns), type_.is_double);
    return skew.error() > residual.error() ? skew : residual;
  }

 private:
  template <class T>
  class Kernel final : public stream::Kernel {
   public:
    explicit Kernel(const QrOperation& operation) : operation_(operation), qr_(operation.options_) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return qr_.bytes(stream::items_in(largest));
    }

    void reserve(const stream::Queue& queue, const Region& largest) override {
      qr_.reserve(queue.space, stream::items_in(largest));
    }

    void run(const stream::Queue& queue, const stream::Slab& slab) const override {
      qr_(queue.space, operation_.a_.template view<const T>(slab.inputs[0], slab.region),
          operation_.q_.template view<T>(slab.results[0], slab.region),
          operation_.r_.template view<T>(slab.results[1], slab.region), slab.outcomes);
    }

    [[nodiscard]] std::string describe() const override { return qr_.describe(); }

   private:
    const QrOperation& operation_;
    Qr<T> qr_;
  };

  Items a_;
  Type type_;
  QrOptions options_;
  Items q_;
  Items r_;
  stream::Layout layout_;
};

}  // namespace

std::unique_ptr<stream::Operation> make_qr(const QrRequest& request, stream::Inputs& inputs) {
  return std::make_unique<QrOperation>(request, inputs);
}

}  // namespace crunch::ops
