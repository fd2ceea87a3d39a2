// Blocks that are too wide for our kernels. Each is copied into a slot, filled up with zeros, so that the
// library always gets the same shape.

#include "crunch/arrays/copy.hpp"
#include "crunch/tall/detail/sweep.hpp"
#include "crunch/team/detail/elementwise.hpp"
#include "crunch/vendor/dense.hpp"
#include "crunch/vendor/peaks.hpp"

namespace crunch::tall {
namespace {

using vendor::Dense;
using vendor::Matrix;

/// Takes apart what `geqrf` has left of a normalised block.
template <class T>
struct SplitFactors {
  Matrix<T> packed;
  Matrix<T> vectors;
  Window<T> r;
  const std::uint32_t* peak;

  CRUNCH_INLINE void operator()(const Offsets<2>& at) const {
    const auto j = static_cast<int>(at[0]);
    const auto i = static_cast<int>(at[1]);
    const T element = packed(i, j);
    vectors(i, j) = i > j ? element : scalar_cast<T>(Real<T>(i == j));
    if (r.has(i)) r(i, j) = i > j ? T{} : element * vendor::unit_of_peak<Real<T>>(*peak);
  }
};

template <class T>
class BlockInSlot {
 public:
  BlockInSlot(vendor::Carver& slot, const RowBlocks& blocks, Index columns, Index work_bytes)
      : held_(Matrix<T>::in(slot, blocks.pitch(), columns)),
        n_(static_cast<int>(blocks.columns)),
        peak_(slot.take<std::uint32_t>(1)),
        work_(vendor::Work::in(slot, work_bytes)) {}

  void run(const ExecutionSpace& space, Task task, const Block<T>& block) const {
    const Matrix<T> vectors{block.vectors, held_.rows, n_};
    if (block.is_head) return pass_on(space, task, block, vectors);
    if (task == Task::factor) return factor(space, block, vectors);
    const bool projects = task == Task::project;
    if (block.top.data == nullptr) {
      Dense<T>::form_q(space, vectors, block.taus, held_, work_);
    } else {
      load(space, projects ? block.tall : block.top);
      Dense<T>::reflect(space, vectors, block.taus, projects, held_, work_);
    }
    const Window<T>& result = projects ? block.top : block.tall;
    copy_array(space, held_rows(result.begin, result.end), rows_of(result));
  }

 private:
  [[nodiscard]] AnyArray rows_of(const Window<T>& window) const {
    return vendor::untyped(Strided<T>{
        window.data, {window.end - window.begin, held_.columns}, {window.row_stride, window.column_stride}});
  }

  [[nodiscard]] AnyArray held_rows(int begin, int end) const {
    return vendor::untyped(held_.part(begin, 0, end - begin, held_.columns).strided());
  }

  void load(const ExecutionSpace& space, const Window<T>& from) const {
    copy_array(space, rows_of(from), held_rows(0, from.end));
    fill_array(space, 0, held_rows(from.end, held_.rows));
  }

  void factor(const ExecutionSpace& space, const Block<T>& block, const Matrix<T>& vectors) const {
    load(space, block.tall);
    vendor::normalise(space, dense(held_.data, {1, n_, held_.rows}), vendor::Scaling::of_all, peak_);
    Dense<T>::qr(space, held_, block.taus, work_);
    launch_elementwise("crunch::householder::split", space, coordinates<2>({n_, held_.rows}),
                       SplitFactors<T>{held_, vectors, block.top, peak_});
  }

  void pass_on(const ExecutionSpace& space, Task task, const Block<T>& head, const Matrix<T>& vectors) const {
    Window<T> top = head.top;
    top.data += head.tall.begin * top.row_stride;
    top.end = head.tall.end - head.tall.begin;
    if (task == Task::expand) return copy_array(space, rows_of(top), rows_of(head.tall));
    copy_array(space, rows_of(head.tall), rows_of(top));
    if (task != Task::factor) return;
    fill_array(space, 0, vendor::untyped(vectors.strided()));
    fill_array(space, 0, vendor::untyped(dense(head.taus, {n_})));
  }

  Matrix<T> held_;
  int n_;
  std::uint32_t* peak_;
  vendor::Work work_;
};

template <class T>
Index qr_work_bytes(const RowBlocks& blocks, Index columns) {
  return Dense<T>::work_bytes(vendor::Routine::qr, blocks.pitch(), blocks.columns, columns);
}

}  // namespace

template <class T>
Index vendor_slot_bytes(const RowBlocks& blocks, Index columns) {
  vendor::Carver counter;
  [[maybe_unused]] const BlockInSlot<T> counted(counter, blocks, columns, qr_work_bytes<T>(blocks, columns));
  return counter.bytes();
}

template <class T>
void sweep_by_vendor(const ExecutionSpace& space, const vendor::Slots& slots, const Sweep<T>& sweep) {
  const Index work_bytes = qr_work_bytes<T>(sweep.blocks, sweep.columns);
  slots.for_each(sweep.batch.count, [&](int item, vendor::Carver slot) {
    BlockInSlot<T>(slot, sweep.blocks, sweep.columns, work_bytes).run(space, sweep.task, sweep.block(item));
  });
}

template Index vendor_slot_bytes<f32>(const RowBlocks&, Index);
template Index vendor_slot_bytes<f64>(const RowBlocks&, Index);
template Index vendor_slot_bytes<c64>(const RowBlocks&, Index);
template Index vendor_slot_bytes<c128>(const RowBlocks&, Index);
template void sweep_by_vendor(const ExecutionSpace&, const vendor::Slots&, const Sweep<f32>&);
template void sweep_by_vendor(const ExecutionSpace&, const vendor::Slots&, const Sweep<f64>&);
template void sweep_by_vendor(const ExecutionSpace&, const vendor::Slots&, const Sweep<c64>&);
template void sweep_by_vendor(const ExecutionSpace&, const vendor::Slots&, const Sweep<c128>&);

}  // namespace crunch::tall
