#include "engine/ops/algebra/eigen.hpp"

#include "crunch/eigen/eigh.hpp"
#include "crunch/eigen/svd.hpp"
#include "engine/ops/launcher_kernel.hpp"
#include "engine/references/algebra/decompositions.hpp"

namespace crunch::ops {
namespace {

/// What the nodes of eigh and svd share. The first result is real, and the others hold vectors.
class DecompositionNode : public graph::Node {
 public:
  [[nodiscard]] std::string settings() const override {
    return to_string({a_.axes[0], kept_, has_vectors_ ? 1 : 0});
  }

 protected:
  DecompositionNode(Items a, Type type, const SpectrumSettings& settings, const Messages& messages)
      : a_(std::move(a)),
        type_(type),
        has_vectors_(settings.has_vectors),
        kept_(settings.largest.value_or(std::min(a_.extent(0), a_.extent(1)))),
        values_(result_items(a_.batch(), {kept_})) {
    require_decomposable(a_);
    require_within_spectrum(a_, settings.largest, messages);
  }

  [[nodiscard]] bool is_for_vendor() const {
    return vendor::is_faster_for(std::min(a_.extent(0), a_.extent(1)), element_count(grid_.batch));
  }

  void lay_out(std::vector<Items> vectors) {
    if (!has_vectors_) vectors.clear();
    vectors.insert(vectors.begin(), values_);
    grid_ = fallible_grid({a_}, vectors, type_);
    grid_.results[0].type = type_.real();
  }

  Items a_;
  Type type_;
  bool has_vectors_;
  Index kept_;
  Items values_;
};

class EighNode final : public DecompositionNode {
 public:
  EighNode(const Value& a, const SpectrumSettings& settings, Messages& messages)
      : DecompositionNode(square_matrices(a, settings.column_major, messages), a.type, settings, messages),
        vectors_(result_items(a_.batch(), {a_.extent(0), kept_}, settings.column_major)) {
    lay_out({vectors_});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<Eigh>(*this, type_, ByItems{}, EighOptions{a_.extent(0), has_vectors_, is_for_vendor()});
  }

  template <class T>
  void launch(const Eigh<T>& eigh, const ExecutionSpace& space, const graph::Slab& slab) const {
    eigh(space, a_.view<const T>(slab.operands[0], slab.region),
         values_.view<Real<T>>(slab.results[0], slab.region),
         has_vectors_ ? vectors_.view<T>(slab.results[1], slab.region) : Strided<T>{}, slab.outcomes);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    if (has_vectors_) vectors_.name_axes(results[1], {a_.axis_among(operands[0], 0), Axis{}});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const reference::ItemArray a = reference::mirrored(a_.matrix(item.inputs[0]));
    const reference::ItemArray values = values_.matrix(item.results[0]);
    if (!has_vectors_) return reference::check_eigenvalues(a, values, type_.is_double);
    return reference::check_eigenvectors(a, values, vectors_.matrix(item.results[1]), type_.is_double);
  }

 private:
  Items vectors_;
};

class SvdNode final : public DecompositionNode {
 public:
  SvdNode(const Value& a, const SpectrumSettings& settings, Messages& messages)
      : DecompositionNode(matrices_of(require_dense(a), {-2, -1}, settings.column_major, messages), a.type,
                          settings, messages),
        u_(result_items(a_.batch(), {a_.extent(0), kept_}, settings.column_major)),
        vh_(result_items(a_.batch(), {kept_, a_.extent(1)}, settings.column_major)) {
    lay_out({u_, vh_});
  }

  [[nodiscard]] std::unique_ptr<graph::Kernel> plan() const override {
    return kernel_of<Svd>(
        *this, type_, ByItems{},
        SvdOptions{a_.extent(0), a_.extent(1), has_vectors_, is_for_vendor() || is_slow_alone()});
  }

  template <class T>
  void launch(const Svd<T>& svd, const ExecutionSpace& space, const graph::Slab& slab) const {
    SvdFactors<T> factors{values_.view<Real<T>>(slab.results[0], slab.region)};
    if (has_vectors_) {
      factors.u = u_.view<T>(slab.results[1], slab.region);
      factors.vh = vh_.view<T>(slab.results[2], slab.region);
    }
    svd(space, a_.view<const T>(slab.operands[0], slab.region), factors, slab.outcomes);
  }

  void name_axes(const std::vector<Axes>& operands, std::vector<Axes>& results) const override {
    if (!has_vectors_) return;
    u_.name_axes(results[1], {a_.axis_among(operands[0], 0), Axis{}});
    vh_.name_axes(results[2], {Axis{}, a_.axis_among(operands[0], 1)});
  }

  [[nodiscard]] reference::Deviation verify(const graph::Sample& item) const override {
    const reference::ItemArray a = a_.matrix(item.inputs[0]);
    const reference::ItemArray values = values_.matrix(item.results[0]);
    if (!has_vectors_) return reference::check_singular_values(a, values, type_.is_double);
    return reference::check_singular_vectors(
        a, values, u_.matrix(item.results[1]),
        reference::conjugated(reference::transposed(vh_.matrix(item.results[2]))), type_.is_double);
  }

 private:
  /// A matrix gets one team, which leaves the rest of a card idle unless there are others.
  [[nodiscard]] bool is_slow_alone() const {
    const Index break_even = type_.bytes() == 4 ? 224 : type_.bytes() == 8 ? 192 : 160;
    return has_vectors_ && element_count(grid_.batch) == 1 &&
           std::min(a_.extent(0), a_.extent(1)) > break_even;
  }

  Items u_;
  Items vh_;
};

}  // namespace

void require_decomposable(const Items& a) {
  if (saturated_product({std::max<Index>(a.extent(0), 1), std::max<Index>(a.extent(1), 1)}) >
      most_decomposed_elements)
    throw InputError(a.description() + ", past the limit of 2^28 elements in a matrix that is decomposed");
}

void require_within_spectrum(const Items& a, std::optional<Index> largest, const Messages& messages) {
  if (const Index count = std::min(a.extent(0), a.extent(1)); largest > count)
    throw InputError(a.description() + ", so " + messages.option("largest") + " can be at most " +
                     std::to_string(count));
}

NodePointer make_eigh(const Value& a, const SpectrumSettings& settings, Messages& messages) {
  return std::make_unique<EighNode>(a, settings, messages);
}

NodePointer make_svd(const Value& a, const SpectrumSettings& settings, Messages& messages) {
  return std::make_unique<SvdNode>(a, settings, messages);
}

}  // namespace crunch::ops
