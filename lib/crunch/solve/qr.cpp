#include "crunch/solve/qr.hpp"

#include "crunch/core/error.hpp"
#include "crunch/solve/team_qr.hpp"
#include "crunch/team/batch.hpp"

namespace crunch {
namespace {

enum Operand { matrix, orthogonal, triangular, outcome, number, operand_count };

template <class T, class Micro>
struct QrKernel {
  static constexpr int max_lanes = max_team_lanes;
  static constexpr int registers = Micro::registers;

  QrPlan plan;
  QrWalks walks;
  QrItem<T> first;
  Outcome* outcomes;
  Batch<operand_count> batch;

  CRUNCH_INLINE void operator()(const Lanes& lanes, Scratch scratch) const {
    const Offsets<operand_count> at = batch(lanes.team().rank);
    const QrItem<T> item{first.a + at[matrix], first.q + at[orthogonal], first.r + at[triangular],
                         first.work + at[number] * plan.work_bytes};
    const Outcome result = team_qr<Micro>(lanes, plan, walks, item, scratch);
    lanes.each([&](const Worker& lane) CRUNCH_INLINED {
      if (lane.rank == 0) outcomes[at[outcome]] = result;
    });
  }
};

}  // namespace

template <class T>
Qr<T>::Qr(const QrOptions& options, const Machine& machine)
    : machine_(machine), plan_(plan_qr(options, sizeof(Real<T>), is_complex<T>, machine)) {}

template <class T>
void Qr<T>::reserve(const ExecutionSpace& space, Index items) {
  work_ = allocate<std::byte>(space, "crunch::qr::work", bytes(items));
}

template <class T>
void Qr<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& q,
                       const Strided<T>& r, const Strided<Outcome>& outcomes) const {
  const Shape shape = batch_shape(q.shape, 2);
  require_reserved(std::cmp_less_equal(bytes(element_count(shape)), work_.size()));
  const int lanes = plan_.lanes.value();
  const Point<2> tile{plan_.tile_rows, plan_.columns};
  const QrWalks walks{
      {a.strides, tile, lanes}, {q.strides, tile, lanes}, {r.strides, {plan_.columns, plan_.columns}, lanes}};
  const BatchAxes<operand_count> axes(
      shape, {a.strides, q.strides, r.strides, outcomes.strides, dense_strides(shape)});
  with_native_micro_kernel<T>(plan_.gram, [&]<class Micro>(Micro) {
    for (const Batch<operand_count>& batch : axes.batches()) {
      launch_teams(
          "crunch::qr", space, {batch.count, lanes, plan_.scratch_bytes, machine_.lane_order},
          QrKernel<T, Micro>{plan_, walks, {a.data, q.data, r.data, work_.data()}, outcomes.data, batch});
    }
  });
}

template class Qr<f32>;
template class Qr<f64>;
template class Qr<c64>;
template class Qr<c128>;

}  // namespace crunch
