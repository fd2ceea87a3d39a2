#include "engine/ops/algebra/square.hpp"

#include "crunch/square/determinant.hpp"
#include "crunch/square/eig.hpp"
#include "crunch/square/expm.hpp"
#include "crunch/vendor/dense.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/algebra/square.hpp"

namespace crunch::ops {
namespace {

/// The launchers of these nodes take dense batches, which the arrays of a slab are.
class SquareNode : public graph::Node {
 public:
  [[nodiscard]] std::string settings() const override { return std::to_string(grid_.results.size()); }

 protected:
  SquareNode(const Value& a, Messages& messages) : a_(square_matrices(a, false, messages)), type_(a.type) {}

  [[nodiscard]] Index order() const { return a_.extent(0); }
  [[nodiscard]] bool has_second_result() const { return grid_.results.size() > 1; }

  /// Null if the node has no such result.
  template <class T>
  [[nodiscard]] static T* result_in(const graph::Slab& slab, std::size_t number) {
    return number < slab.results.size() ? static_cast<T*>(slab.results[number].data) : nullptr;
  }

  template <class T>
  [[nodiscard]] static const T* matrices_in(const graph::Slab& slab) {
    return static_cast<const T*>(slab.operands[0].data);
  }

  Items a_;
  Type type_;
};

class DeterminantNode final : public SquareNode {
 public:
  DeterminantNode(const Value& a, bool is_logarithmic, Messages& messages) : SquareNode(a, messages) {
    grid_ = item_grid({a_}, std::vector(is_logarithmic ? 2 : 1, result_items(a_.batch(), {})), type_);
    if (is_logarithmic) grid_.results[1].type = type_.real();
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<Determinant>(
        *this, type_, ByItems{},
        DeterminantOptions{order(), vendor::is_faster_for(order(), element_count(grid_.batch))});
  }

  template <class T>
  void launch(const Determinant<T>& determinant, const ExecutionSpace& space, const graph::Slab& slab) const {
    determinant(space, graph::items_in(slab.region), matrices_in<T>(slab), result_in<T>(slab, 0),
                result_in<Real<T>>(slab, 1));
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const auto number = [&](int which) {
      return item.results[which].values(whole(item.results[which].shape))[0];
    };
    const reference::ItemArray a = a_.matrix(item.inputs[0]);
    return has_second_result() ? reference::check_slogdet(a, number(0), number(1).re, type_.is_double)
                               : reference::check_determinant(a, number(0), type_.is_double);
  }
};

class ExpmNode final : public SquareNode {
 public:
  ExpmNode(const Value& a, Messages& messages) : SquareNode(a, messages) {
    grid_ = item_grid({a_}, {a_}, type_);
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<Expm>(*this, type_, OnlyWork<ByItems>{}, order());
  }

  template <class T>
  void launch(const Expm<T>& expm, const ExecutionSpace& space, const graph::Slab& slab) const {
    expm(space, graph::items_in(slab.region), matrices_in<T>(slab), result_in<T>(slab, 0));
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    a_.name_axes(results[0], {a_.axis_among(operands[0], 0), a_.axis_among(operands[0], 1)});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    return reference::check_exponential(a_.matrix(item.inputs[0]), a_.matrix(item.results[0]),
                                        type_.is_double);
  }
};

class EigNode final : public SquareNode {
 public:
  EigNode(const Value& a, bool has_vectors, Messages& messages)
      : SquareNode(a, messages), values_(result_items(a_.batch(), {order()})) {
    grid_ = fallible_grid({a_}, has_vectors ? std::vector{values_, a_} : std::vector{values_}, type_);
    for (graph::Binding& result : grid_.results) result.type = type_.complex();
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<Eig>(*this, type_, ByItems{}, order());
  }

  template <class T>
  void launch(const Eig<T>& eig, const ExecutionSpace& space, const graph::Slab& slab) const {
    using Result = typename Eig<T>::Result;
    eig(space, graph::items_in(slab.region), matrices_in<T>(slab), result_in<Result>(slab, 0),
        result_in<Result>(slab, 1), slab.outcomes.data);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    if (has_second_result()) a_.name_axes(results[1], {a_.axis_among(operands[0], 0), Axis{}});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    std::optional<reference::ItemArray> vectors;
    if (has_second_result()) vectors = a_.matrix(item.results[1]);
    return reference::check_eig(a_.matrix(item.inputs[0]), values_.matrix(item.results[0]), vectors,
                                type_.is_double);
  }

 private:
  Items values_;
};

}  // namespace

NodePointer make_determinant(const Value& a, bool is_logarithmic, Messages& messages) {
  return std::make_unique<DeterminantNode>(a, is_logarithmic, messages);
}

NodePointer make_expm(const Value& a, Messages& messages) { return std::make_unique<ExpmNode>(a, messages); }

NodePointer make_eig(const Value& a, bool has_vectors, Messages& messages) {
  return std::make_unique<EigNode>(a, has_vectors, messages);
}

}  // namespace crunch::ops
