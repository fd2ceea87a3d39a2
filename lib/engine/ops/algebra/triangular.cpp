#include "engine/ops/algebra/triangular.hpp"

#include "crunch/square/triangular.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/algebra/square.hpp"

namespace crunch::ops {
namespace {

/// The columns of matrices, as items. Their last batch axis counts the columns.
Items columns_as_items(const Items& matrices) { return {matrices.shape, {matrices.axes[0]}, matrices.name}; }

class TriangularNode final : public graph::Node {
 public:
  TriangularNode(const Value& a, const Value& b, const TriangularSettings& settings, Messages& messages)
      : a_(square_matrices(a, false, messages)),
        type_(a.type),
        options_{.n = a_.extent(0),
                 .is_lower = settings.is_lower == (settings.op == MatrixOp::none),
                 .is_conjugated = settings.op == MatrixOp::conjugate_transpose,
                 .has_unit_diagonal = settings.has_unit_diagonal} {
    if (settings.op != MatrixOp::none) std::ranges::reverse(a_.axes);
    const Items sides = matrices_of(require_dense(b), {-2, -1}, false, messages);
    const Shape batch = broadcast_batches({a_, sides});
    b_ = columns_as_items(sides);
    x_ = columns_as_items(result_items(batch, {options_.n, sides.extent(1)}));
    grid_.batch = x_.batch();
    grid_.operands = {a_.in_grid(batch, type_), b_.in_grid(grid_.batch, type_)};
    grid_.results = {x_.in_grid(grid_.batch, type_)};
    grid_.outcomes = graph::along_first_axes(grid_.batch, grid_.batch.size());
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({a_.axes[0], options_.is_lower, options_.is_conjugated, options_.has_unit_diagonal});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<TriangularSolve>(*this, type_, ByItems{}, options_);
  }

  template <class T>
  void launch(const TriangularSolve<T>& solve, const ExecutionSpace& space, const graph::Slab& slab) const {
    // A's own grid ends before the columns, along which it is then repeated.
    Strided<const T> a = a_.view<const T>(slab.operands[0], graph::batch_of(slab.region));
    a.shape.insert(a.shape.end() - 2, slab.region.count.end()[-2]);
    a.strides.insert(a.strides.end() - 2, 0);
    solve(space, a, b_.view<const T>(slab.operands[1], slab.region), x_.view<T>(slab.results[0], slab.region),
          slab.outcomes);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    x_.name_axes(results[0], {a_.axis_among(operands[0], 1)});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_substitution(
        reference::conjugated(a_.matrix(item.inputs[0]), options_.is_conjugated),
        {options_.is_lower, options_.has_unit_diagonal}, x_.matrix(item.results[0]),
        b_.matrix(item.inputs[1]), type_.is_double);
  }

 private:
  Items a_;
  Items b_;
  Items x_;
  Type type_;
  TriangularOptions options_;
};

}  // namespace

NodePointer make_triangular_solve(const Value& a, const Value& b, const TriangularSettings& settings,
                                  Messages& messages) {
  return std::make_unique<TriangularNode>(a, b, settings, messages);
}

}  // namespace crunch::ops
