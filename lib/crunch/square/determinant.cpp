#include "crunch/square/determinant.hpp"

#include "crunch/core/error.hpp"
#include "crunch/square/detail/on_host.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace square {
namespace {

template <class T>
void determinants_by_lapack(const ExecutionSpace& space, const DenseMatrices<const T>& a,
                            const DeterminantResults<T>& results) {
  std::vector<T> values(a.count);
  std::vector<Real<T>> logarithms(results.logarithms != nullptr ? a.count : 0);
  using Driver = lapack::LuDriver<T>;
  for_each_with_driver<Driver>(space, a, [&](Driver& lu, Index item, const T* matrix) {
    lu.factor(matrix);
    PivotProduct<T> product;
    for (int j = 0; j < a.n && !product.is_zero(); ++j)
      product.multiply(Normalised<T>(lu.pivot(j)), lu.is_exchange(j));
    product.store({values.data(), logarithms.empty() ? nullptr : logarithms.data()}, item);
  });
  upload_to(space, results.values, values);
  if (!logarithms.empty()) upload_to(space, results.logarithms, logarithms);
}

}  // namespace
}  // namespace square

template <class T>
Determinant<T>::Determinant(Index n, const Machine& machine)
    : n_(static_cast<int>(n)), machine_(machine), method_(method_for(n, machine)) {}

template <class T>
auto Determinant<T>::method_for(Index n, const Machine& machine) -> Method {
  // Beyond these, LAPACK's blocks gain more than a batch does.
  constexpr Index most_in_packs = 48;
  constexpr Index most_for_a_team = 512;
  if (n == 0 || n > (machine.is_cpu ? most_in_packs : most_for_a_team)) return Method::lapack;
  if (machine.is_cpu) return Method::packs;
  if (n <= warp_lanes) return Method::registers;
  const Index bytes = square::eliminated_elements(n) * Index{sizeof(T)} + square::bid_bytes;
  return bytes <= machine.large_scratch_bytes ? Method::scratch : Method::memory;
}

template <class T>
Index Determinant<T>::bytes(Index items) const {
  if (method_ == Method::lapack) return square::bytes_with_driver<T, lapack::LuDriver<T>>(items, n_);
  return method_ == Method::memory ? items * square::eliminated_elements(n_) * Index{sizeof(T)} : 0;
}

template <class T>
void Determinant<T>::reserve(const ExecutionSpace& space, Index items) {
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
  if (method_ == Method::lapack) return determinants_by_lapack(space, matrices, results);
  if (method_ == Method::registers)
    return detail::linked(determinants_in_registers<T>)(space, machine_, matrices, results);
  require_reserved(std::cmp_less_equal(bytes(items), work_.size() * sizeof(T)));
  detail::linked(determinants_by_teams<T>)(space, machine_, matrices, work_.data(), results);
}

template <class T>
std::string Determinant<T>::describe() const {
  constexpr const char* names[] = {"LU in registers", "LU in scratch", "LU in memory", "LU in SIMD packs",
                                   "LAPACK on the host"};
  return names[static_cast<int>(method_)];
}

template class Determinant<f32>;
template class Determinant<f64>;
template class Determinant<c64>;
template class Determinant<c128>;

}  // namespace crunch
