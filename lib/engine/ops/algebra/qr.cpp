#include "engine/ops/algebra/qr.hpp"

#include "crunch/tall/reduced_qr.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"
#include "engine/ops/launcher_kernel.hpp"

namespace crunch::ops {
namespace {

class QrNode final : public graph::Node {
 public:
  QrNode(const Value& a, const QrSettings& settings, Messages& messages)
      : a_(matrices_of(require_dense(a), {-2, -1}, settings.column_major, messages)),
        type_(a.type),
        is_positive_(settings.is_positive),
        q_(result_items(a_.batch(), {a_.extent(0), a_.extent(1)}, settings.column_major)),
        r_(result_items(a_.batch(), {a_.extent(1), a_.extent(1)}, settings.column_major)) {
    require_width(a_, a_.extent(1));
    grid_ = (settings.can_fail ? fallible_grid : item_grid)({a_}, {q_, r_}, type_);
  }

  [[nodiscard]] std::string settings() const override {
    return to_string({a_.axes[0], is_positive_, grid_.outcomes.has_value()});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<ReducedQr>(*this, type_, OnlyWork<ByItems>{},
                                ReducedQrOptions{a_.extent(0), a_.extent(1), is_positive_});
  }

  template <class T>
  void launch(const ReducedQr<T>& qr, const ExecutionSpace& space, const graph::Slab& slab) const {
    qr(space, a_.view<const T>(slab.operands[0], slab.region), q_.view<T>(slab.results[0], slab.region),
       r_.view<T>(slab.results[1], slab.region), grid_.outcomes ? slab.outcomes : Strided<Outcome>{});
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    const Axis& columns = a_.axis_among(operands[0], 1);
    q_.name_axes(results[0], {a_.axis_among(operands[0], 0), columns});
    r_.name_axes(results[1], {columns, columns});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const reference::ItemArray q = q_.matrix(item.results[0]);
    const reference::Deviation residual =
        reference::check_residual(q, r_.matrix(item.results[1]), a_.matrix(item.inputs[0]), type_.is_double);
    const reference::Deviation skew =
        reference::check_residual(reference::conjugated(reference::transposed(q)), q,
                                  reference::identity(a_.extent(1)), type_.is_double);
    return skew.error() > residual.error() ? skew : residual;
  }

 private:
  Items a_;
  Type type_;
  bool is_positive_;
  Items q_;
  Items r_;
};

}  // namespace

NodePointer make_qr(const Value& a, const QrSettings& settings, Messages& messages) {
  return std::make_unique<QrNode>(a, settings, messages);
}

bool prefers_explicit_q(Index columns) {
  return on_gpu && builds_for_tensor_cores && columns > 32 && columns <= RowBlocks::most_own_columns;
}

}  // namespace crunch::ops
