#include "crunch/square/determinant.hpp"

#include "crunch/arrays/copy.hpp"
#include "crunch/core/error.hpp"
#include "crunch/core/operand_check.hpp"
#include "crunch/square/detail/launches.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"
#include "crunch/vendor/dense.hpp"

namespace crunch {
namespace square {
namespace {

/// The LU factors of one large matrix, as the vendor's library leaves them.
template <class T>
struct VendorFactors {
  vendor::Matrix<T> lu;
  /// They count from one.
  int* pivot_rows;
  vendor::Work work;

  VendorFactors(vendor::Carver& slot, Index n, Index work_bytes)
      : lu(vendor::Matrix<T>::in(slot, n, n)),
        pivot_rows(slot.take<int>(n)),
        work(vendor::Work::in(slot, work_bytes)) {}
};

template <class T>
struct MultiplyPivots {
  VendorFactors<T> factors;
  DeterminantResults<T> results;
  Index item;

  CRUNCH_INLINE void operator()(const Offsets<1>& /*at*/) const {
    PivotProduct<T> product;
    for (int j = 0; j < factors.lu.rows && !product.is_zero(); ++j)
      product.multiply(Normalised<T>(factors.lu(j, j)), factors.pivot_rows[j] != j + 1);
    product.store(results, item);
  }
};

}  // namespace
}  // namespace square

template <class T>
Determinant<T>::Determinant(const DeterminantOptions& options, const Machine& machine)
    : n_(static_cast<int>(options.n)), machine_(machine), method_(method_for(options, machine)) {
  if (n_ < 1) refuse_call("crunch::Determinant", "the order must be positive");
  if (method_ != Method::vendor) return;
  vendor_bytes_ = vendor::Dense<T>::work_bytes(vendor::Routine::lu, n_, n_);
  vendor::Carver counted;
  const square::VendorFactors<T> factors(counted, n_, vendor_bytes_);
  slots_ = vendor::Slots(counted.bytes());
}

template <class T>
auto Determinant<T>::method_for(const DeterminantOptions& options, const Machine& machine) -> Method {
  // Beyond these, the library's blocks gain more than a batch does.
  constexpr Index most_in_packs = 64;
  constexpr Index most_for_a_team = 512;
  const Index n = options.n;
  if (options.is_for_vendor || n > (machine.is_cpu ? most_in_packs : most_for_a_team)) return Method::vendor;
  if (machine.is_cpu) return Method::packs;
  if (n <= warp_lanes) return Method::registers;
  const Index bytes = square::eliminated_elements(n) * Index{sizeof(T)} + square::bid_bytes;
  return bytes <= machine.large_scratch_bytes ? Method::scratch : Method::memory;
}

template <class T>
Index Determinant<T>::bytes(Index items) const {
  if (method_ == Method::vendor) return slots_.bytes(items);
  return method_ == Method::memory ? items * square::eliminated_elements(n_) * Index{sizeof(T)} : 0;
}

template <class T>
void Determinant<T>::reserve(const ExecutionSpace& space, Index items) {
  if (method_ == Method::vendor) slots_.reserve(space, items);
  if (method_ == Method::memory)
    work_ = allocate_work<T>(space, "crunch::determinant::work", items * square::eliminated_elements(n_));
}

template <class T>
void Determinant<T>::operator()(const ExecutionSpace& space, Index items, const T* a, T* values,
                                Real<T>* logarithms) const {
  using namespace square;
  const ProfilingRegion region("crunch::Determinant");
  if (items == 0) return;
  const DenseMatrices<const T> matrices{a, items, n_};
  const DeterminantResults<T> results{values, logarithms};
  if constexpr (!on_gpu) {
    if (method_ == Method::packs) return determinants_in_packs(space, matrices, results);
  }
  if (method_ == Method::vendor) {
    return slots_.for_each(items, [&](int item, vendor::Carver slot) {
      const VendorFactors<T> factors(slot, n_, vendor_bytes_);
      copy_array(space, vendor::untyped(dense(matrices[item], {n_, n_})),
                 vendor::untyped(factors.lu.strided()));
      vendor::Dense<T>::lu(space, factors.lu, factors.pivot_rows, factors.work);
      launch_elementwise("crunch::determinant::pivots", space, coordinates<1>({1}),
                         MultiplyPivots<T>{factors, results, item});
    });
  }
  if (method_ == Method::registers)
    return detail::linked(determinants_in_registers<T>)(space, machine_, matrices, results);
  require_reserved(std::cmp_less_equal(bytes(items), work_.size() * sizeof(T)));
  detail::linked(determinants_by_teams<T>)(space, machine_, matrices, work_.data(), results);
}

template <class T>
std::string Determinant<T>::describe() const {
  constexpr const char* names[] = {"LU in registers", "LU in scratch", "LU in memory", "LU in SIMD packs",
                                   vendor::solver_name};
  return names[static_cast<int>(method_)];
}

template class Determinant<f32>;
template class Determinant<f64>;
template class Determinant<c64>;
template class Determinant<c128>;

}  // namespace crunch
