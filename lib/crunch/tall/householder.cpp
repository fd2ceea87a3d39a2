#include "crunch/tall/householder.hpp"

#include "crunch/core/operand_check.hpp"
#include "crunch/solve/detail/arithmetic.hpp"
#include "crunch/tall/detail/sweep.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/team/detail/profiling.hpp"
#include "crunch/vendor/dense.hpp"

namespace crunch {
namespace tall {
namespace {

/// Each reflector multiplies all later columns, so whatever isn't finite reaches the last element of R.
template <class T>
struct JudgeRoot {
  enum Operand { triangle, first_tau, outcome };

  Window<T> r;
  T* taus;
  Outcome* outcomes;

  CRUNCH_INLINE void operator()(const Offsets<3>& at) const {
    Window<T> own = r;
    own.data += at[triangle];
    const bool is_good = is_finite(own(r.end - 1, r.end - 1));
    outcomes[at[outcome]] = is_good ? Outcome::done : Outcome::failed;
    if (is_good) return;
    taus[at[first_tau]] = not_a_number<T>();
    for (int i = 0; i < r.end; ++i) {
      for (int j = 0; j < r.end; ++j) own(i, j) = not_a_number<T>();
    }
  }
};

template <class T>
Window<std::remove_const_t<T>> window_of(const Strided<T>& matrices) {
  if (matrices.data == nullptr) return {};
  return {const_cast<std::remove_const_t<T>*>(matrices.data), matrices.strides.end()[-2],
          matrices.strides.back(), 0, static_cast<int>(matrices.shape.end()[-2])};
}

struct Level {
  const RowBlocks& blocks;
  const Machine& machine;
  const vendor::Slots& slots;
};

/// Of `rows` and `top`, one is only read.
template <class T, class Tall, class Top>
void run_sweep(const ExecutionSpace& space, const Level& level, Task task, const Reflectors<T>& q,
               const SomeRows<Tall>& rows, const Strided<Top>& top) {
  const ProfilingRegion region("crunch::Householder");
  const RowBlocks& blocks = level.blocks;
  const Index columns = rows.matrices.shape.back();
  if (element_count(rows.matrices.shape) == 0) return;
  const OperandCheck check("crunch::Householder", q.taus.shape, 1);
  check("vectors", q.vectors, {blocks.columns, blocks.pitch()});
  check.optional("top", top, {blocks.columns, columns});
  const Shape shape = batch_shape(q.taus.shape, 1);
  Shape tall_strides = batch_shape(rows.matrices.strides, 2);
  tall_strides.push_back(0);
  Shape spared_strides = q.spared.strides;
  spared_strides.resize(shape.size());
  BatchAxes<Sweep<T>::operand_count> axes(
      shape, {tall_strides, top.data != nullptr ? top.strides : Shape(shape.size()), q.vectors.strides,
              q.taus.strides, spared_strides, coordinate_strides(shape.size(), std::ssize(shape) - 1)});
  constexpr Index most_blocks = 1 << 24;
  for (const auto& batch : axes.from({0, 0, 0, 0, 0, blocks.block_of(rows.first)}).batches(most_blocks)) {
    const Sweep<T> sweep{.task = task,
                         .blocks = blocks,
                         .columns = static_cast<int>(columns),
                         .tall = window_of(rows.matrices),
                         .top = window_of(top),
                         .first_row = rows.first,
                         .end_row = rows.first + rows.matrices.shape.end()[-2],
                         .vectors = q.vectors.data,
                         .taus = q.taus.data,
                         .spared = q.spared.data,
                         .batch = batch};
    if (blocks.is_for_vendor) {
      sweep_by_vendor(space, level.slots, sweep);
    } else if (!level.machine.is_cpu) {
      detail::linked(sweep_on_gpu<T>)(space, level.machine, sweep);
    } else if constexpr (!on_gpu) {
      sweep_on_cpu(space, sweep);
    }
  }
}

}  // namespace
}  // namespace tall

template <class T>
Householder<T>::Householder(const RowBlocks& blocks, Index columns, const Machine& machine)
    : blocks_(blocks),
      machine_(machine),
      slots_(blocks.is_for_vendor ? tall::vendor_slot_bytes<T>(blocks, columns) : 0) {}

template <class T>
void Householder<T>::factor(const ExecutionSpace& space, const SomeRows<const T>& a, const Reflectors<T>& q,
                            const Strided<T>& r) const {
  tall::run_sweep(space, {blocks_, machine_, slots_}, tall::Task::factor, q, a, r);
}

template <class T>
void Householder<T>::project(const ExecutionSpace& space, const Reflectors<T>& q, const SomeRows<const T>& b,
                             const Strided<T>& top) const {
  tall::run_sweep(space, {blocks_, machine_, slots_}, tall::Task::project, q, b, top);
}

template <class T>
void Householder<T>::expand(const ExecutionSpace& space, const Reflectors<T>& q, const Strided<const T>& top,
                            const SomeRows<T>& product) const {
  tall::run_sweep(space, {blocks_, machine_, slots_}, tall::Task::expand, q, product, top);
}

template <class T>
void Householder<T>::judge(const ExecutionSpace& space, const Reflectors<T>& q, const Strided<T>& r,
                           const Strided<Outcome>& outcomes) const {
  launch_elementwise("crunch::householder::judge", space,
                     BatchAxes<3>(outcomes.shape, {r.strides, q.taus.strides, outcomes.strides}),
                     tall::JudgeRoot<T>{tall::window_of(r), q.taus.data, outcomes.data});
}

template <class T>
std::string Householder<T>::describe() const {
  const std::string method = blocks_.is_for_vendor ? std::string("by ") + vendor::solver_name
                             : machine_.is_cpu     ? "in cache"
                                                   : "in registers";
  return "reflectors " + method +
         (blocks_.is_root() ? "" : ", in blocks of " + std::to_string(blocks_.height) + " rows");
}

template class Householder<f32>;
template class Householder<f64>;
template class Householder<c64>;
template class Householder<c128>;

}  // namespace crunch
