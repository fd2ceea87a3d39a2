#include "engine/ops/algebra/matmul.hpp"

#include <numeric>

#include "crunch/vendor/product.hpp"
#include "engine/ops/launcher_kernel.hpp"

namespace crunch::ops {
namespace {

Items factor(const Value& value, MatrixOp op, bool column_major, Messages& messages) {
  return matrices_of(require_dense(value), op == MatrixOp::none ? Shape{-2, -1} : Shape{-1, -2}, column_major,
                     messages);
}

/// What a product is, however its work is divided.
class ProductNode : public graph::Node {
 public:
  [[nodiscard]] std::string settings() const override {
    return to_string({a_.axes[0], b_.axes[0], out_.axes[0], options_.conjugate_a, options_.conjugate_b});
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

 protected:
  ProductNode(const Value& a, const Value& b, const MatmulSettings& settings, Messages& messages)
      : a_(factor(a, settings.op_a, settings.column_major, messages)),
        b_(factor(b, settings.op_b, settings.column_major, messages)),
        type_(promoted(a.type, b.type)),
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
    out_ =
        result_items(broadcast_batches({a_, b_}), {options_.rows, options_.columns}, settings.column_major);
    grid_ = item_grid({a_, b_}, {out_}, type_);
  }

  /// op(A) and op(B).
  Items a_;
  Items b_;
  Items out_;
  Type type_;
  MatmulOptions options_;
};

class MatmulNode final : public ProductNode {
 public:
  MatmulNode(const Value& a, const Value& b, const MatmulSettings& settings, Messages& messages)
      : ProductNode(a, b, settings, messages) {
    require_width(b_, options_.columns);
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    if (!on_gpu || !vendor::ProductTiles::are_faster_for(options_))
      return kernel_of<Matmul>(*this, type_, ByItems{}, options_);
    const auto [rows, inner, columns, conjugate_a, conjugate_b] = options_;
    const MatmulOptions stored =
        is_transposed() ? MatmulOptions{columns, inner, rows, conjugate_b, conjugate_a} : options_;
    return kernel_of<vendor::Product>(*this, type_, ByWholeProducts{stored}, stored,
                                      vendor::ProductTiles::of(stored, type_.bytes()));
  }

  template <class T>
  void launch(const vendor::Product<T>& product, const ExecutionSpace& space, const graph::Slab& slab) const {
    const auto a = a_.view<const T>(slab.operands[0], slab.region);
    const auto b = b_.view<const T>(slab.operands[1], slab.region);
    const auto out = out_.view<T>(slab.results[0], slab.region);
    is_transposed() ? product(space, b.transposed(), a.transposed(), {}, out.transposed())
                    : product(space, a, b, {}, out);
  }

  template <class T>
  void launch(const Matmul<T>& matmul, const ExecutionSpace& space, const graph::Slab& slab) const {
    matmul(space, a_.view<const T>(slab.operands[0], slab.region),
           b_.view<const T>(slab.operands[1], slab.region), out_.view<T>(slab.results[0], slab.region));
  }

 private:
  struct ByWholeProducts {
    MatmulOptions sizes;

    std::array<Index, 2> operator()(const Region& slab) const {
      return {graph::items_in(slab) * sizes.rows * sizes.columns, sizes.inner};
    }
  };

  /// Whether the result is stored as its transpose, Bᵀ Aᵀ.
  [[nodiscard]] bool is_transposed() const { return out_.axes[0] > out_.axes[1]; }
};

class LargeProductNode final : public ProductNode {
 public:
  LargeProductNode(const Value& a, const Value& b, const MatmulSettings& settings, bool is_symmetric,
                   Messages& messages)
      : ProductNode(a, b, settings, messages), is_symmetric_(is_symmetric) {
    const int rows = grid_.summed_axis();
    grid_.batch = out_.shape;
    if (on_gpu && vendor::ProductTiles::are_faster_for(options_))
      tiles_ = vendor::ProductTiles::of(options_, type_.bytes());
    grid_.sum = {options_.inner,
                 tiles_ ? vendor::ProductTiles::block_terms : large_options().block_terms(!on_gpu)};
    const auto tie = [](graph::Binding& array, const Items& matrices, int down, int across) {
      array.ties[matrices.axes[0]].axis = down;
      array.ties[matrices.axes[1]].axis = across;
    };
    tie(grid_.operands[0], a_, rows, grid_.summed_axis());
    tie(grid_.operands[1], b_, grid_.summed_axis(), rows + 1);
    tie(grid_.results[0], out_, rows, rows + 1);
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    if (tiles_) return kernel_of<vendor::Product>(*this, type_, ByItemsAndTerms{}, options_, *tiles_);
    return kernel_of<LargeProduct>(*this, type_, ByItemsAndTerms{}, large_options());
  }

  [[nodiscard]] std::string settings() const override {
    return ProductNode::settings() + (is_symmetric_ ? " symmetric" : "");
  }

  template <template <class> class Launcher, class T>
  void launch(const Launcher<T>& product, const ExecutionSpace& space, const graph::Slab& slab) const {
    const Region matrices = graph::batch_of(graph::batch_of(slab.region));
    product(space, a_.view<const T>(slab.operands[0], matrices), b_.view<const T>(slab.operands[1], matrices),
            {slab.region.start.back(), is_on_diagonal(slab.region), slab.region.start.end()[-3],
             slab.region.start.end()[-2]},
            out_.view<T>(slab.results[0], matrices));
  }

  [[nodiscard]] double multiply_adds(const Region& region) const override {
    const bool is_halved = !on_gpu && is_on_diagonal(region) && region.count.end()[-2] == options_.columns;
    Shape count = region.count;
    if (tiles_) {
      // The tiles that a slab ends in are multiplied whole.
      count.end()[-3] = std::min(count.end()[-3] + tiles_->rows, options_.rows);
      count.end()[-2] = std::min(count.end()[-2] + tiles_->columns, options_.columns);
    }
    const double real_ones = std::accumulate(count.begin(), count.end(), 1.0, std::multiplies{});
    return real_ones * type_.parts() * type_.parts() * (is_halved ? 0.5 : 1);
  }

 private:
  [[nodiscard]] LargeProductOptions large_options() const {
    return {options_, a_.axes[0] < a_.axes[1], b_.axes[0] < b_.axes[1], type_.is_double};
  }

  /// Whether the region's part of the result is symmetric.
  [[nodiscard]] bool is_on_diagonal(const Region& region) const {
    return is_symmetric_ && region.start.end()[-3] == region.start.end()[-2] &&
           region.count.end()[-3] == region.count.end()[-2];
  }

  bool is_symmetric_;
  /// If cuBLAS multiplies it.
  std::optional<vendor::ProductTiles> tiles_;
};

}  // namespace

NodePointer make_matmul(const Value& a, const Value& b, const MatmulSettings& settings, Messages& messages) {
  return std::make_unique<MatmulNode>(a, b, settings, messages);
}

NodePointer make_large_product(const Value& a, const Value& b, const MatmulSettings& settings,
                               bool is_symmetric, Messages& messages) {
  return std::make_unique<LargeProductNode>(a, b, settings, is_symmetric, messages);
}

}  // namespace crunch::ops
