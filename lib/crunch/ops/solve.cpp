#include "crunch/ops/solve.hpp"

#include "crunch/solve/solve.hpp"
#include "crunch/stream/device/queue.hpp"

namespace crunch::ops {
namespace {

Items right_hand_sides(const SolveRequest& request, const Items& a, stream::Inputs& inputs) {
  const stream::Input input = inputs.open(request.b);
  const bool holds_vectors = request.vectors || input.shape().size() < a.shape.size();
  Items b = holds_vectors ? vectors_of(input) : matrices_of(input, {-2, -1}, request.column_major, inputs);
  if (b.extent(0) == a.extent(0)) return b;
  const std::string n = std::to_string(a.extent(0));
  throw InputError(a.description() + ", so " + b.name + " must hold " +
                   (holds_vectors ? "vectors of length " + n : "matrices of " + n + " rows") +
                   "; its shape is " + to_string(b.shape) +
                   (holds_vectors ? "" : "; with --vectors, its last axis holds vectors"));
}

/// A vector is a matrix of one column.
template <class T>
Strided<T> as_matrices(Strided<T> array, const Items& items) {
  if (items.axes.size() == 1) {
    array.shape.push_back(1);
    array.strides.push_back(1);
  }
  return array;
}

class SolveOperation final : public stream::Operation {
 public:
  SolveOperation(const SolveRequest& request, stream::Inputs& inputs)
      : a_(square_matrices(request.a, request.column_major, inputs)),
        b_(right_hand_sides(request, a_, inputs)),
        type_(inputs.working_type()),
        options_{.n = a_.extent(0),
                 .columns = b_.axes.size() == 2 ? b_.extent(1) : 1,
                 .assume = request.is_positive ? Assume::positive : Assume::general,
                 .ridge = request.ridge} {
    require_width(b_, options_.columns);
    Shape item{options_.n, options_.columns};
    item.resize(b_.axes.size());
    x_ = result_items(broadcast_batches({a_, b_}), item, request.column_major);
    layout_ = item_layout({a_, b_}, {x_}, type_);
    layout_.has_outcomes = true;
  }

  [[nodiscard]] const stream::Layout& layout() const override { return layout_; }

  [[nodiscard]] std::string settings() const override {
    return to_string({a_.axes[0], std::ssize(b_.axes), static_cast<Index>(options_.assume)}) +
           exact_text(options_.ridge);
  }

  [[nodiscard]] std::unique_ptr<stream::Kernel> plan() const override {
    return kernel_for<Kernel>(type_, *this);
  }

  [[nodiscard]] check::Deviation verify(const check::Sample& item) const override {
    check::ItemArray a = a_.matrix(item.inputs[0]);
    if (options_.assume == Assume::positive) a = check::mirrored(a);
    return check::check_residual(check::with_ridge(a, options_.ridge), x_.matrix(item.results[0]),
                                 b_.matrix(item.inputs[1]), type_.is_double);
  }

 private:
  template <class T>
  class Kernel final : public stream::Kernel {
   public:
    explicit Kernel(const SolveOperation& operation) : operation_(operation), solve_(operation.options_) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return solve_.bytes(stream::items_in(largest), operation_.matrices_in(largest));
    }

    void reserve(const stream::Queue& queue, const Region& largest) override {
      solve_.reserve(queue.space, stream::items_in(largest), operation_.matrices_in(largest));
    }

    void run(const stream::Queue& queue, const stream::Slab& slab) const override {
      const Items& b = operation_.b_;
      const Items& x = operation_.x_;
      solve_(queue.space, operation_.a_.template view<const T>(slab.inputs[0], slab.region),
             as_matrices(b.view<const T>(slab.inputs[1], slab.region), b),
             as_matrices(x.view<T>(slab.results[0], slab.region), x), slab.outcomes);
    }

    [[nodiscard]] std::string describe() const override { return solve_.describe(); }

   private:
    const SolveOperation& operation_;
    Solve<T> solve_;
  };

  [[nodiscard]] Index matrices_in(const Region& slab) const {
    return layout_.inputs[0].part(slab).size() / (options_.n * options_.n);
  }

  Items a_;
  Items b_;
  Items x_;
  Type type_;
  SolveOptions options_;
  stream::Layout layout_;
};

}  // namespace

std::unique_ptr<stream::Operation> make_solve(const SolveRequest& request, stream::Inputs& inputs) {
  return std::make_unique<SolveOperation>(request, inputs);
}

}  // namespace crunch::ops
