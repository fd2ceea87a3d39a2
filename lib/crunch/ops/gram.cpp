#include "crunch/ops/gram.hpp"

#include <algorithm>

#include "crunch/blas/gram.hpp"
#include "crunch/ops/ragged.hpp"
#include "crunch/stream/device/queue.hpp"

namespace crunch::ops {
namespace {

static_assert(max_result_width <= max_gram_columns);

Triangle triangle_of(GramRequest::Part part) {
  if (part == GramRequest::Part::full) return Triangle::full;
  return part == GramRequest::Part::lower ? Triangle::lower : Triangle::upper;
}

Conjugate conjugation(const GramRequest& request, bool has_complex_operand) {
  if (!request.conjugate || !has_complex_operand) return Conjugate::none;
  if (request.scaling.is_complex()) {
    throw InputError(
        "the result is Hermitian, so --alpha and --beta must be real; --no-conjugate allows complex ones");
  }
  return request.of_rows ? Conjugate::second : Conjugate::first;
}

class GramOperation final : public stream::Operation {
 public:
  GramOperation(const GramRequest& request, stream::Inputs& inputs) : scaling_(request.scaling) {
    if (request.axes.size() != 2) throw InputError("--axes takes two axes for gram: ROW,COLUMN");
    const stream::Input input = inputs.open(request.a);
    Items a = matrices_of(input, request.axes, request.column_major, inputs);
    if (request.of_rows) std::ranges::reverse(a.axes);
    if (input.offsets && (a.axes[0] != 0 || request.of_rows || request.column_major)) {
      throw InputError(
          "--offsets cuts the rows of [rows, n]; leave out --of rows, --axes and --column-major");
    }
    const Index n = a.extent(1);
    require_width(a, n, "see --of and --axes");
    operands_ = {a};
    if (scaling_.addend) {
      const Items& c = operands_.emplace_back(
          matrices_of(inputs.open(*scaling_.addend), {-2, -1}, request.column_major, inputs));
      if (c.extent(0) != n || c.extent(1) != n) {
        throw InputError(a.description() + ", so " + c.name + " must end in " + to_string({n, n}) +
                         "; its shape is " + to_string(c.shape));
      }
    }
    options_ = {.rows = a.extent(0),
                .columns = n,
                .conjugate = conjugation(request, inputs.working_type().is_complex),
                .triangle = triangle_of(request.triangle),
                .alpha = scaling_.alpha,
                .beta = scaling_.beta};
    type_ = scaling_.is_complex() ? inputs.working_type().complex() : inputs.working_type();
    lay_out(input.offsets, request.column_major);
  }

  [[nodiscard]] const stream::Layout& layout() const override { return layout_; }

  [[nodiscard]] std::string settings() const override {
    return to_string({operands_[0].axes[0], operands_[0].axes[1], out_.axes[0],
                      static_cast<Index>(options_.conjugate), static_cast<Index>(options_.triangle)}) +
           scaling_.text();
  }

  [[nodiscard]] std::unique_ptr<stream::Kernel> plan() const override {
    if (!layout_.inputs[0].offsets) return kernel_for<Kernel>(type_, *this);
    return with_type(type_, [&](auto zero) {
      return ragged_kernel(ragged_gram<decltype(zero)>(options_), layout_, {.adds = scaling_.adds()});
    });
  }

  [[nodiscard]] check::Deviation verify(const check::Sample& item) const override {
    const check::GramForm form{.conjugates_first = options_.conjugate == Conjugate::first,
                               .conjugates_second = options_.conjugate == Conjugate::second,
                               .has_lower = options_.triangle != Triangle::upper,
                               .has_upper = options_.triangle != Triangle::lower};
    return check::check_gram(operands_[0].matrix(item.inputs[0]), form,
                             scaling_.epilogue(item, operands_, out_, type_));
  }

 private:
  template <class T>
  class Kernel final : public stream::Kernel {
   public:
    explicit Kernel(const GramOperation& operation) : operation_(operation), gram_(operation.options_) {}

    [[nodiscard]] Index bytes(const Region& largest) const override {
      return gram_.bytes(stream::items_in(largest), largest.count.back());
    }

    void reserve(const stream::Queue& queue, const Region& largest) override {
      gram_.reserve(queue.space, stream::items_in(largest), largest.count.back());
    }

    void run(const stream::Queue& queue, const stream::Slab& slab) const override {
      const auto input = [&](int i) {
        return operation_.operands_[i].template view<const T>(slab.inputs[i], slab.region);
      };
      gram_(queue.space, input(0), slab.region.start.back(),
            operation_.scaling_.adds() ? input(1) : Strided<const T>{},
            operation_.out_.template view<T>(slab.results[0], slab.region));
    }

    [[nodiscard]] std::span<std::byte> carry(Index items) const override { return gram_.carry(items); }
    [[nodiscard]] std::string describe() const override { return gram_.describe(); }

   private:
    const GramOperation& operation_;
    Gram<T> gram_;
  };

  void lay_out(const ItemOffsets& offsets, bool column_major) {
    const Items& a = operands_[0];
    layout_.batch = offsets ? Shape{std::ssize(*offsets) - 1} : broadcast_batches(operands_);
    out_ = result_items(layout_.batch, {a.extent(1), a.extent(1)}, column_major);
    if (offsets && scaling_.addend && operands_[1].shape != out_.shape) {
      throw InputError(operands_[1].description() + ", but ragged items need " + to_string(out_.shape));
    }
    for (const Items& operand : operands_) layout_.inputs.push_back(operand.in_grid(layout_.batch, type_));
    layout_.results = {out_.in_grid(layout_.batch, type_)};
    if (offsets) {
      layout_.inputs[0] = ragged_operand(a.shape, offsets, type_);
    } else {
      layout_.reduction = {a.extent(0), gram_block_rows};
      layout_.inputs[0].axes[a.axes[0]] = layout_.reduced_axis();
    }
  }

  Scaling scaling_;
  GramOptions options_;
  /// A, with the axis that is summed over as its rows, and perhaps C.
  std::vector<Items> operands_;
  Items out_;
  Type type_;
  stream::Layout layout_;
};

}  // namespace

std::unique_ptr<stream::Operation> make_gram(const GramRequest& request, stream::Inputs& inputs) {
  return std::make_unique<GramOperation>(request, inputs);
}

}  // namespace crunch::ops
