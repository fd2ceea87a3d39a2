#include "engine/ops/algebra/cholesky.hpp"

#include "crunch/vendor/systems.hpp"
#include "engine/ops/launcher_kernel.hpp"

namespace crunch::ops {
namespace {

class CholeskyNode final : public graph::Node {
 public:
  CholeskyNode(const Value& a, const CholeskySettings& settings, Messages& messages)
      : a_(square_matrices(a, settings.column_major, messages)),
        l_(result_items(a_.batch(), {a_.extent(0), a_.extent(0)}, settings.column_major)),
        type_(a.type),
        options_{.n = a_.extent(0), .ridge = settings.ridge} {
    grid_ = fallible_grid({a_}, {l_}, type_);
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({a_.axes[0]}) + exact_text(options_.ridge);
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    if (vendor::is_faster_for(options_.n, element_count(grid_.batch)))
      return kernel_of<vendor::Cholesky>(*this, type_, OnlyWork<ByItems>{}, options_);
    return kernel_of<Cholesky>(*this, type_, OnlyWork<ByItems>{}, options_);
  }

  template <template <class> class Launcher, class T>
  void launch(const Launcher<T>& cholesky, const ExecutionSpace& space, const graph::Slab& slab) const {
    cholesky(space, a_.view<const T>(slab.operands[0], slab.region), l_.view<T>(slab.results[0], slab.region),
             slab.outcomes);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    l_.name_axes(results[0], {a_.axis_among(operands[0], 0), a_.axis_among(operands[0], 1)});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const reference::ItemArray l = l_.matrix(item.results[0]);
    return reference::check_residual(
        l, reference::conjugated(reference::transposed(l)),
        reference::with_ridge(reference::mirrored(a_.matrix(item.inputs[0])), options_.ridge),
        type_.is_double);
  }

 private:
  Items a_;
  Items l_;
  Type type_;
  CholeskyOptions options_;
};

}  // namespace

NodePointer make_cholesky(const Value& a, const CholeskySettings& settings, Messages& messages) {
  return std::make_unique<CholeskyNode>(a, settings, messages);
}

}  // namespace crunch::ops
