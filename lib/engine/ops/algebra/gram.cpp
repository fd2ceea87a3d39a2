#include "engine/ops/algebra/gram.hpp"

#include <algorithm>

#include "crunch/blas/gram.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/ops/ragged.hpp"

namespace crunch::ops {
namespace {

static_assert(max_result_width <= max_gram_columns);

Triangle triangle_of(GramSettings::Part part) {
  if (part == GramSettings::Part::full) return Triangle::full;
  return part == GramSettings::Part::lower ? Triangle::lower : Triangle::upper;
}

Conjugate conjugation(const std::vector<Value>& operands, const GramSettings& settings,
                      const Messages& messages) {
  if (!settings.conjugate || !Coefficients{}.type_with(operands).is_complex) return Conjugate::none;
  if (settings.coefficients.is_complex()) {
    throw InputError("the result is Hermitian, so " + messages.option("alpha") + " and " +
                     messages.option("beta") + " must be real; " + messages.option("no_conjugate") +
                     " allows complex ones");
  }
  return settings.of_rows ? Conjugate::second : Conjugate::first;
}

/// A, with the axis that is summed over as its rows.
Items summed_matrices(const Value& value, const GramSettings& settings, Messages& messages) {
  if (settings.axes.size() != 2)
    throw InputError(messages.option("axes") + " takes two axes for gram: ROW,COLUMN");
  Items a = matrices_of(value, settings.axes, settings.column_major, messages);
  if (settings.of_rows) std::ranges::reverse(a.axes);
  if (value.offsets && (a.axes[0] != 0 || settings.of_rows || settings.column_major)) {
    throw InputError(messages.option("offsets") + " cuts the rows of [rows, n]; leave out " +
                     messages.spell("of", "rows") + ", " + messages.option("axes") + " and " +
                     messages.option("column_major"));
  }
  require_width(a, a.extent(1), "see " + messages.option("of") + " and " + messages.option("axes"));
  return a;
}

class GramNode final : public graph::Node {
 public:
  GramNode(const std::vector<Value>& operands, const GramSettings& settings, Messages& messages)
      : coefficients_(settings.coefficients), type_(coefficients_.type_with(operands)) {
    const Items a = summed_matrices(operands[0], settings, messages);
    const Index n = a.extent(1);
    operands_ = {a};
    if (operands.size() > 1) {
      const Items& c =
          operands_.emplace_back(matrices_of(operands[1], {-2, -1}, settings.column_major, messages));
      if (c.extent(0) != n || c.extent(1) != n) {
        throw InputError(a.description() + ", so " + c.name + " must end in " + to_string({n, n}) +
                         "; its shape is " + to_string(c.shape));
      }
    }
    options_ = {.rows = a.extent(0),
                .columns = n,
                .conjugate = conjugation(operands, settings, messages),
                .triangle = triangle_of(settings.triangle),
                .alpha = coefficients_.alpha,
                .beta = coefficients_.beta};
    lay_out(operands[0].offsets, settings.column_major);
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({operands_[0].axes[0], operands_[0].axes[1], out_.axes[0],
                      static_cast<Index>(options_.conjugate), static_cast<Index>(options_.triangle)}) +
           coefficients_.text();
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    if (!grid_.operands[0].offsets) return kernel_of<Gram>(*this, type_, ByItemsAndTerms{}, options_);
    return with_type(type_, [&](auto zero) {
      return ragged_kernel(ragged_gram<decltype(zero)>(options_), grid_, {.adds = coefficients_.adds()});
    });
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    const Axis& columns = operands_[0].axis_among(operands[0], 1);
    out_.name_axes(results[0], {columns, columns});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const reference::GramForm form{.conjugates_first = options_.conjugate == Conjugate::first,
                                   .conjugates_second = options_.conjugate == Conjugate::second,
                                   .has_lower = options_.triangle != Triangle::upper,
                                   .has_upper = options_.triangle != Triangle::lower};
    return reference::check_gram(operands_[0].matrix(item.inputs[0]), form,
                                 coefficients_.epilogue(item, operands_, out_, type_));
  }

  template <class T>
  void launch(const Gram<T>& gram, const ExecutionSpace& space, const graph::Slab& slab) const {
    const auto operand = [&](int i) { return operands_[i].view<const T>(slab.operands[i], slab.region); };
    gram(space, operand(0), slab.region.start.back(), coefficients_.adds() ? operand(1) : Strided<const T>{},
         out_.view<T>(slab.results[0], slab.region));
  }

  [[nodiscard]] std::optional<double> product_scale() const override { return coefficients_.magnitude(); }

 private:
  void lay_out(const ItemOffsets& offsets, bool column_major) {
    const Items& a = operands_[0];
    grid_.batch = offsets ? Shape{std::ssize(*offsets) - 1} : broadcast_batches(operands_);
    out_ = result_items(grid_.batch, {a.extent(1), a.extent(1)}, column_major);
    if (offsets && operands_.size() > 1 && operands_[1].shape != out_.shape) {
      throw InputError(operands_[1].description() + ", but ragged items need " + to_string(out_.shape));
    }
    for (const Items& operand : operands_) grid_.operands.push_back(operand.in_grid(grid_.batch, type_));
    grid_.results = {out_.in_grid(grid_.batch, type_)};
    if (offsets) {
      grid_.operands[0] = ragged_binding(a.shape, offsets, type_);
    } else {
      grid_.sum = {a.extent(0), gram_block_rows};
      grid_.operands[0].ties[a.axes[0]].axis = grid_.summed_axis();
    }
  }

  Coefficients coefficients_;
  Type type_;
  GramOptions options_;
  /// A, and perhaps C.
  std::vector<Items> operands_;
  Items out_;
};

}  // namespace

NodePointer make_gram(const std::vector<Value>& operands, const GramSettings& settings, Messages& messages) {
  return std::make_unique<GramNode>(operands, settings, messages);
}

}  // namespace crunch::ops
