#include "crunch/tall/reduced_qr.hpp"

#include "crunch/core/error.hpp"
#include "crunch/team/detail/instructions/tensor_cores.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/team/work_space.hpp"

namespace crunch {
namespace {

template <class T>
bool tries_cholesky_qr(Index rows, Index columns, const Machine& machine) {
  constexpr Index most_rows = 8192;
  constexpr Index scratch_bytes = 144 << 10;
  // Reflectors take a few microseconds for each column and level, so a few of them are faster. Large batches
  // of short matrices favour them too.
  const Index least_columns = rows > RowBlocks::gpu_height ? 9
                              : sizeof(T) == 4             ? 33
                              : sizeof(T) == 8             ? 25
                                                           : 17;
  // In double, even a random matrix that is so short takes two rounds.
  if (std::is_same_v<T, Wide<T>> && columns <= 32 && rows < 3 * columns) return false;
  return has_fast_tensor_cores(machine) && machine.large_scratch_bytes >= scratch_bytes &&
         rows <= most_rows && columns >= least_columns && columns <= RowBlocks::most_own_columns;
}

template <class T>
tall::GramQrPlan plan_by_gram(const ReducedQrOptions& options) {
  const auto padded = static_cast<int>(round_up(options.columns, tall::GramQrPlan::panel));
  // Short parts round less and give a few matrices more teams, but one team must add them all.
  const int part_rows = round_up(even_part(options.rows, std::clamp(4 * padded, 128, 512)), 32);
  return {.rows = static_cast<int>(options.rows),
          .columns = static_cast<int>(options.columns),
          .padded = padded,
          .parts = static_cast<int>(ceil_div(options.rows, part_rows)),
          .part_rows = part_rows,
          // For one panel, reflectors cost less than the launches of a second round would cost every call.
          .may_repeat = std::is_same_v<T, Wide<T>> && padded > tall::GramQrPlan::panel,
          .has_lapack_signs = !options.is_positive};
}

template <class T>
tall::Plane<std::remove_const_t<T>> plane_of(const Strided<T>& matrices) {
  return {const_cast<std::remove_const_t<T>*>(matrices.data), matrices.strides.end()[-2],
          matrices.strides.back()};
}

}  // namespace

template <class T>
ReducedQr<T>::ReducedQr(const ReducedQrOptions& options, const Machine& machine)
    : machine_(machine), is_positive_(options.is_positive), tree_(options.rows, options.columns, machine) {
  if (tries_cholesky_qr<T>(options.rows, options.columns, machine)) by_gram_ = plan_by_gram<T>(options);
}

template <class T>
Index ReducedQr<T>::bytes(Index items) const {
  return tree_.bytes(items) +
         (by_gram_ ? items * (by_gram_->work_elements() * Index{sizeof(Wide<T>)} + 1) : 0);
}

template <class T>
void ReducedQr<T>::reserve(const ExecutionSpace& space, Index items) {
  tree_.reserve(space, items);
  if (!by_gram_) return;
  work_ = allocate_work<Wide<T>>(space, "crunch::gram_qr::work", items * by_gram_->work_elements());
  verdicts_ = allocate_work<std::uint8_t>(space, "crunch::gram_qr::verdicts", items);
}

template <class T>
Spared ReducedQr<T>::try_gram(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& q,
                              const Strided<T>& r) const {
  const Shape shape = batch_shape(q.shape, 2);
  require_reserved(std::cmp_less_equal(element_count(shape), verdicts_.size()));
  const tall::GramQrItem<T> first{plane_of(a), plane_of(q), plane_of(r), verdicts_.data(), work_.data()};
  constexpr Index most_items = 1 << 20;
  for (const auto& batch :
       BatchAxes<4>(shape, {a.strides, q.strides, r.strides, dense_strides(shape)}).batches(most_items))
    detail::linked(tall::factor_by_gram<T>)(space, machine_, {*by_gram_, first, batch});
  return dense(verdicts_.data(), shape).as_const();
}

template <class T>
void ReducedQr<T>::operator()(const ExecutionSpace& space, const Strided<const T>& a, const Strided<T>& q,
                              const Strided<T>& r, const Strided<Outcome>& outcomes) const {
  const ProfilingRegion region("crunch::ReducedQr");
  const Spared spared = by_gram_ ? try_gram(space, a, q, r) : Spared{};
  tree_.factor(space, a, r, outcomes, spared);
  tree_.expand(space, {}, q, spared);
  if (is_positive_) make_diagonal_positive(space, q, r);
}

template <class T>
std::string ReducedQr<T>::describe() const {
  return (by_gram_ ? "Cholesky QR on tensor cores, or else " : "") + tree_.describe();
}

template class ReducedQr<f32>;
template class ReducedQr<f64>;
template class ReducedQr<c64>;
template class ReducedQr<c128>;

}  // namespace crunch
