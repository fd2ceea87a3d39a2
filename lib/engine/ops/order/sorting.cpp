#include "engine/ops/order/sorting.hpp"

#include "crunch/selection/sort.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/order/ranks.hpp"

namespace crunch::ops {
namespace {

class SortNode final : public graph::Node {
 public:
  SortNode(const Value& x, bool yields_places) : options_{x.type, x.shape.back(), yields_places} {
    if (options_.length > max_sort_length) throw InputError("a sort takes fewer than 2^31 values");
    const Items rows{x.shape, {static_cast<int>(x.shape.size()) - 1}, x.name};
    grid_ = item_grid({rows}, {rows}, x.type);
    if (yields_places) grid_.results[0].type = dtype::int64;
  }

  [[nodiscard]] std::string settings() const override { return options_.yields_places ? "places" : ""; }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return std::make_unique<LauncherKernel<Sort, SortNode, OnlyWork<ByItems>>>(*this, OnlyWork<ByItems>{},
                                                                               options_);
  }

  void launch(const Sort& sort, const ExecutionSpace& space, const graph::Slab& slab) const {
    sort(space, slab.operands[0].data, graph::items_in(slab.region), slab.results[0].data);
  }

  [[nodiscard]] graph::Deviation verify(const graph::Sample& item) const override {
    const auto check = options_.yields_places ? reference::check_argsort : reference::check_sort;
    return check(options_.type, item.inputs[0], item.results[0]);
  }

 private:
  SortOptions options_;
};

}  // namespace

NodePointer make_sort(const Value& x, bool yields_places) {
  return std::make_unique<SortNode>(x, yields_places);
}

}  // namespace crunch::ops
