#include "crunch/solve/qr.hpp"

#include "crunch/core/error.hpp"
#include "crunch/solve/detail/qr_kernel.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

template <class T>
void launch_qr(const ExecutionSpace& space, const Launch& launch, const detail::qr::Work<T>& work) {
#ifndef KOKKOS_ENABLE_CUDA
  if (work.plan.gram.micro == MicroKernel::cpu)
    return launch_teams("crunch::qr", space, launch, detail::qr::Kernel<T, CpuMicro>{work});
#endif
  detail::linked(detail::qr::launch_on_gpu<T>)(space, launch, work);
}

}  // namespace

template <class T>
Qr<T>::Qr(const QrOptions& options, const Machine& machine)
    : machine_(machine), plan_(plan_large_qr(options, sizeof(Real<T>), is_complex<T>, machine)) {}

template <class T>
void Qr<T>::reserve(const ExecutionSpace& space, Index items) {
  work_ = allocate_work<std::byte>(space, "crunch::qr::work", bytes(items));
}

template <class T>
void Qr<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& q,
                       const Strided<T>& r, const Strided<Outcome>& outcomes) const {
  const ProfilingRegion region("crunch::Qr");
  const OperandCheck check("crunch::Qr", q.shape, 2);
  check("a", a, {plan_.rows, plan_.columns});
  check("q", q, {plan_.rows, plan_.columns});
  check("r", r, {plan_.columns, plan_.columns});
  check("outcomes", outcomes, {});
  const Shape shape = batch_shape(q.shape, 2);
  require_reserved(std::cmp_less_equal(bytes(element_count(shape)), work_.size()));
  const int lanes = plan_.lanes.value();
  const Point<2> tile{plan_.tile_rows, plan_.columns};
  const QrWalks walks{
      {a.strides, tile, lanes}, {q.strides, tile, lanes}, {r.strides, {plan_.columns, plan_.columns}, lanes}};
  const BatchAxes<detail::qr::operand_count> axes(
      shape, {a.strides, q.strides, r.strides, outcomes.strides, dense_strides(shape)});
  for (const auto& batch : axes.batches()) {
    launch_qr<T>(space, {batch.count, lanes, plan_.scratch_bytes, machine_.lane_order},
                 {plan_, walks, {a.data, q.data, r.data, work_.data()}, outcomes.data, batch});
  }
}

template class Qr<f32>;
template class Qr<f64>;
template class Qr<c64>;
template class Qr<c128>;

}  // namespace crunch
