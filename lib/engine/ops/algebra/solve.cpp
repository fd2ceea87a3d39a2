#include "engine/ops/algebra/solve.hpp"

#include "crunch/vendor/systems.hpp"
#include "engine/ops/algebra/right_sides.hpp"
#include "engine/ops/launcher_kernel.hpp"

namespace crunch::ops {
namespace {

/// Several systems may have one matrix.
struct BySystemsAndMatrices {
  const graph::Binding* a;

  std::array<Index, 2> operator()(const Region& slab) const {
    return {graph::items_in(slab), matrices_in(*a, slab)};
  }
};

class SolveNode final : public graph::Node {
 public:
  SolveNode(const Value& a, const Value& b, const SolveSettings& settings, Messages& messages)
      : a_(square_matrices(a, settings.column_major, messages)),
        b_(right_hand_sides(a_, b, settings.vectors, settings.column_major, messages)),
        type_(promoted(a.type, b.type)),
        options_{.n = a_.extent(0),
                 .columns = b_.axes.size() == 2 ? b_.extent(1) : 1,
                 .assume = settings.is_positive ? Assume::positive : Assume::general,
                 .ridge = settings.ridge} {
    if (!settings.is_of_any_width) require_width(b_, options_.columns);
    Shape item{options_.n, options_.columns};
    item.resize(b_.axes.size());
    x_ = result_items(broadcast_batches({a_, b_}), item, settings.column_major);
    grid_ = fallible_grid({a_, b_}, {x_}, type_);
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({a_.axes[0], std::ssize(b_.axes), static_cast<Index>(options_.assume)}) +
           exact_text(options_.ridge);
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    const OnlyWork<BySystemsAndMatrices> extents{{grid_.operands.data()}};
    // The library takes the systems one by one too, and about so many cost as much as a matrix.
    constexpr Index systems_per_matrix = 16;
    if (vendor::is_faster_for(options_.n,
                              element_count(a_.batch()) + element_count(grid_.batch) / systems_per_matrix))
      return kernel_of<vendor::Solve>(*this, type_, extents, options_);
    return kernel_of<Solve>(*this, type_, extents, options_);
  }

  template <template <class> class Launcher, class T>
  void launch(const Launcher<T>& solve, const ExecutionSpace& space, const graph::Slab& slab) const {
    solve(space, a_.view<const T>(slab.operands[0], slab.region),
          as_matrices(b_.view<const T>(slab.operands[1], slab.region), b_),
          as_matrices(x_.view<T>(slab.results[0], slab.region), x_), slab.outcomes);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    x_.name_axes(results[0], {a_.axis_among(operands[0], 1), operands[1][b_.axes.back()]});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    reference::ItemArray a = a_.matrix(item.inputs[0]);
    if (options_.assume == Assume::positive) a = reference::mirrored(a);
    return reference::check_residual(reference::with_ridge(a, options_.ridge), x_.matrix(item.results[0]),
                                     b_.matrix(item.inputs[1]), type_.is_double);
  }

 private:
  Items a_;
  Items b_;
  Items x_;
  Type type_;
  SolveOptions options_;
};

}  // namespace

NodePointer make_solve(const Value& a, const Value& b, const SolveSettings& settings, Messages& messages) {
  return std::make_unique<SolveNode>(a, b, settings, messages);
}

}  // namespace crunch::ops
